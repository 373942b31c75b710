#include "cli/slurm/reservations.h"

#include "base/hostlist.h"
#include "base/text.h"
#include "cli/admin/reserve.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/document.h"
#include "cli/slurm/figures.h"
#include "cli/slurm/refusals.h"
#include "cli/slurm/scontrol.h"
#include "cli/slurm_syntax.h"

#include <algorithm>

namespace corral::cli::slurm {
namespace {

/// The keys that are just a flag of "corral reserve", and how many of their letters will do.
struct ReservationKey {
    std::string_view word;
    size_t least;
    std::string_view flag;
};

constexpr ReservationKey reservation_keys[] = {
    {"duration", 1, "time"},     {"endtime", 1, "end"},     {"groups", 1, "groups"},
    {"licenses", 1, "licenses"}, {"starttime", 1, "begin"}, {"users", 1, "users"}};

/// "cpu=4,gres/gpu=2,mem=8G,license/ansys=1".
void take_tres(Flags& flags, const std::string& list) {
    std::vector<std::string> licenses;
    for (const std::string& item : split(list, ',')) {
        const auto [name, count] = cut(item, '=');
        const std::string of = lowercase(name);
        if (of == "cpu" || of == "mem" || of == "gres/gpu")
            flags.set(of == "cpu" ? "cpus" : of == "mem" ? "mem" : "gpus", std::string(count));
        else if (of.starts_with(kind::license))
            licenses.push_back(item.substr(kind::license.size()));
        else if (item != "node=1")
            fail_invalid("TRES= takes cpu, mem, gres/gpu and license/NAME, not \"{}\"", item);
    }
    if (!licenses.empty())
        flags.set("licenses", join(licenses, ","));
}

void take_reservation_flags(Flags& flags, const std::string& list) {
    for (const std::string& item : split(lowercase(list), ',')) {
        const auto [name, value] = cut(item, '=');
        if (abbreviates(name, "ignore_jobs", 1))
            flags.set("force", "true");
        else if (abbreviates(name, "purge_comp", 2))
            flags.set("lapse", value.empty() ? "5" : std::string(value));
        else if (!abbreviates(name, "maintenance", 3) && name != "any_nodes" &&
                 name != "part_nodes" && name != "static_alloc" && name != "no_hold_jobs_after")
            fail_invalid("of the Flags=, corral has IGNORE_JOBS, PURGE_COMP and MAINT, and not {}",
                         uppercase(item));
    }
}

void take_reservation_key(const NodeFacts& node, Flags& flags, ReserveOptions& asked,
                          const std::string& word) {
    const std::string key = lowercase(cut(word, '=').first);
    const std::string value(cut(word, '=').second);
    const auto is = [&](std::string_view whole, size_t least) {
        return abbreviates(key, whole, least);
    };
    const auto* plain = std::ranges::find_if(
        reservation_keys, [&](const ReservationKey& each) { return is(each.word, each.least); });
    if (is("reservationname", 3) || key == "name")
        asked.name = value.empty() ? asked.name : value;
    else if (plain != std::end(reservation_keys))
        flags.set(plain->flag, value);
    else if (is("tres", 1) || is("trespernode", 5))
        take_tres(flags, value);
    else if (is("flags", 2))
        take_reservation_flags(flags, value);
    else if (is("corecnt", 5) || is("corecount", 5))
        asked.cpus = parse_count(value, 1, CpuSet::capacity) * node.threads_per_core();
    else if (is("nodes", 5) && uppercase(value) != "ALL" && value != "localhost" &&
             expand_hostlist(value) != Hosts{node.name})
        fail(ErrorKind::InvalidArgument, ErrorCode::NoSuchNode, "this node is {}", node.name);
    else if ((is("nodecnt", 5) || is("nodecount", 5)) && value != "1")
        fail(ErrorKind::InvalidArgument, ErrorCode::SeveralNodes, "corral runs on one node");
    else if (!key.starts_with("node") && !is("partitionname", 1))
        fail_invalid("a reservation has no {}= here (see \"corral reserve --help\")",
                     cut(word, '=').first);
}

int64_t booked_cpus(const NodeFacts& node, const Reservation& reservation) {
    return reservation.whole_node ? node.cpus : amount_of(reservation.amounts, kind::cpus);
}

std::string booked_resources(const NodeFacts& node, const Reservation& reservation) {
    std::string text = format("cpu={}", booked_cpus(node, reservation));
    for (const Amount& each : reservation.amounts)
        text += each.kind == kind::cpus     ? ""
                : each.kind == kind::gpus   ? format(",gres/gpu={}", each.count)
                : each.kind == kind::memory ? ",mem=" + mebibytes(Bytes(each.count))
                                            : format(",{}={}", each.kind, each.count);
    return text;
}

std::string booked_licenses(const Reservation& reservation) {
    std::vector<std::string> all;
    for (const Amount& each : reservation.amounts)
        if (each.kind.starts_with(kind::license))
            all.push_back(format("{}:{}", each.kind.substr(kind::license.size()), each.count));
    return join(all, ",");
}

std::vector<std::string> reservation_flags(const Reservation& reservation) {
    std::vector<std::string> flags;
    if (reservation.whole_node)
        flags = {"SPEC_NODES", "ALL_NODES"};
    if (reservation.lapse)
        flags.emplace_back("PURGE_COMP");
    return flags;
}

const char* reservation_state(const Reservation& reservation) {
    return reservation.covers(wall_now()) ? "ACTIVE" : "INACTIVE";
}

std::string length_of(const Reservation& reservation) {
    return format_clock(
        std::chrono::round<std::chrono::seconds>(reservation.end - reservation.start));
}

} // namespace

bool names_reservation(const std::vector<std::string>& words) {
    const auto has_key = [&](std::string_view key) {
        return std::ranges::any_of(words, [&](const std::string& word) {
            return abbreviates(cut(word, '=').first, key, 3);
        });
    };
    return has_key("reservationname") && !has_key("jobid") && !has_key("jobname");
}

int change_reservation(NodeClient& node, ReservationVerb verb,
                       const std::vector<std::string>& words) {
    if (!names_reservation(words))
        return bare_error("corral makes and deletes only reservations; its partitions are in "
                          "corral.conf(5)");
    try {
        const NodeFacts facts(node.node());
        Flags flags("corral reserve", "");
        ReserveOptions asked;
        add_reserve_flags(flags, asked);
        asked.change = verb == ReservationVerb::Update;
        for (const std::string& word : words) {
            // As in "scontrol delete reservation class".
            if (word.find('=') == std::string::npos && !abbreviates(word, "reservationname", 3))
                asked.name = word;
            else
                take_reservation_key(facts, flags, asked, word);
        }
        if (verb == ReservationVerb::Delete)
            return unreserve(node, asked.name), 0;
        const Reservation booked = reserve(node, asked);
        print(asked.change ? "Reservation updated.\n"
                           : format("Reservation created: {}\n", booked.name));
        return 0;
    } catch (const Error& error) {
        say_error(error.what());
        const std::string_view slurms = error.kind() == ErrorKind::AccessDenied
                                            ? "Access/permission denied"
                                            : words_for(error.code());
        constexpr const char* doing[] = {"creating", "updating", "deleting"};
        return bare_error(format("Error {} the reservation: {}", doing[static_cast<size_t>(verb)],
                                 slurms.empty() ? "Invalid reservation specification" : slurms));
    }
}

std::vector<std::string> reservation_lines(const NodeFacts& node, const Reservation& reservation) {
    const auto or_none = [](const std::string& text) { return text.empty() ? "(null)" : text; };
    return {format("ReservationName={} StartTime={} EndTime={} Duration={}", reservation.name,
                   date_or(reservation.start, ""), date_or(reservation.end, ""),
                   length_of(reservation)),
            format("Nodes={} NodeCnt=1 CoreCnt={} Features=(null) PartitionName=(null) Flags={}{}",
                   node.name, booked_cpus(node, reservation) / node.threads_per_core(),
                   join(reservation_flags(reservation), ","),
                   reservation.lapse ? "=" + format_clock(*reservation.lapse) : ""),
            "TRES=" + booked_resources(node, reservation),
            format("Users={} Groups={} Accounts=(null) Licenses={} State={} BurstBuffer=(null)",
                   or_none(users_of(reservation)), or_none(groups_of(reservation)),
                   or_none(booked_licenses(reservation)), reservation_state(reservation)),
            "MaxStartDelay=(null)"};
}

std::string reservation_screen(const NodeFacts& node, bool with_heading) {
    if (node.report.reservations.empty())
        return "No reservations in the system\n";
    size_t widest = 9;
    for (const Reservation& each : node.report.reservations)
        widest = std::max(widest, each.name.size());
    const auto line = [&](const auto& name, const auto&... cells) {
        return padded(name, widest, false) +
               format("  {:>8}  {:>19}  {:>19}  {:>11}  {}\n", cells...);
    };
    std::string text =
        with_heading ? line("RESV_NAME", "STATE", "START_TIME", "END_TIME", "DURATION", "NODELIST")
                     : "";
    for (const Reservation& each : node.report.reservations)
        text += line(each.name, reservation_state(each), date_or(each.start, ""),
                     date_or(each.end, ""), length_of(each), node.name);
    return text;
}

Value reservation_document(const NodeFacts& node, const Reservation& reservation) {
    const auto lapse = reservation.lapse;
    return Tree()
        .set("name", reservation.name)
        .moment("start_time", reservation.start)
        .moment("end_time", reservation.end)
        .set("node_count", 1)
        .set("node_list", node.name)
        .set("core_count", booked_cpus(node, reservation) / node.threads_per_core())
        .set("tres", booked_resources(node, reservation))
        .set("licenses", booked_licenses(reservation))
        .set("users", users_of(reservation))
        .set("groups", groups_of(reservation))
        .list("flags", reservation_flags(reservation))
        .number("purge_completed.time", lapse ? std::optional(*lapse / 1s) : std::nullopt)
        .texts("accounts burst_buffer features partition")
        .lists("core_specializations")
        .zeros("max_start_delay")
        .unset("watts")
        .take();
}

} // namespace corral::cli::slurm
