// corral reserve.
#include "cli/admin/reserve.h"

#include "base/text.h"
#include "cli/commands.h"
#include "cli/describe.h"
#include "cli/run/size_flags.h"
#include "cli/slurm_syntax.h"
#include "cli/table.h"

#include <algorithm>

namespace corral::cli {
namespace {

template <class Number>
std::vector<Number> parse_members(const std::string& list, Number (*parse)(const std::string&)) {
    std::vector<Number> members;
    for (const std::string& name : words(join(split(list, ','), " ")))
        members.push_back(parse(name));
    return members;
}

template <class Number>
std::string name_members(const std::vector<Number>& members, std::string (*name)(Number)) {
    std::vector<std::string> names(members.size());
    std::ranges::transform(members, names.begin(), name);
    return join(names, ",");
}

std::string describe_reservations(const std::vector<Reservation>& all) {
    Table table({"NAME", "FROM", "UNTIL", "~BOOKS", "+FOR"});
    for (const Reservation& each : all) {
        std::vector<std::string> whom{users_of(each)};
        for (const gid_t group : each.groups)
            whom.push_back("@" + group_name(group));
        std::erase(whom, "");
        table.add({each.name, format_time(each.start, "%FT%R"), format_time(each.end, "%FT%R"),
                   each.describe_amounts(),
                   join(whom, ",") +
                       (each.lapse ? format("; lapses after {} unused", show(each.lapse)) : "")});
    }
    return table.take();
}

} // namespace

std::string users_of(const Reservation& reservation) {
    return name_members(reservation.users, user_name);
}

std::string groups_of(const Reservation& reservation) {
    return name_members(reservation.groups, group_name);
}

void add_reserve_flags(Flags& flags, ReserveOptions& asked) {
    const auto moment = [](std::optional<Usec>& target) {
        return
            [&target](const std::string& text) { target = parse_future_moment(text, wall_now()); };
    };
    flags.option("-u,--users", "USERS", "Who may use it", [&asked](const std::string& text) {
        asked.users = parse_members(text, parse_user);
    });
    flags.option(
        "-g,--groups", "GROUPS", "Or the members of these",
        [&asked](const std::string& text) { asked.groups = parse_members(text, parse_group); });
    flags.option("--begin", "WHEN", "From then (default: now)", moment(asked.start));
    flags.option("-t,--time", "TIME", "For so long", [&asked](const std::string& text) {
        const Usec length = parse_time_limit(text);
        asked.duration = length > 0us ? length : 24h * 365; // As in Slurm.
    });
    flags.option("--end", "WHEN", "Or until then", moment(asked.end));
    flags.option("-c,--cpus", "N", "CPUs (default with --gpus: their share of the node's)",
                 count_setter(asked.cpus, 0, CpuSet::capacity));
    flags.option("--mem", "SIZE", "Memory", [&asked](const std::string& text) {
        asked.memory = Bytes::parse(text, mebibyte);
    });
    flags.option("-G,--gpus", "N", "GPUs", count_setter(asked.gpus, 0, 1024));
    flags.option("-L,--licenses", "LIST", "Licences, like ansys:2",
                 [&asked](const std::string& text) { asked.licenses = text; });
    flags.option("--lapse", "TIME", "Delete it once it has had no job for so long",
                 [&asked](const std::string& text) { asked.lapse = parse_time_limit(text); });
    flags.flag("--force", "Book it even if running jobs may not have ended by then", asked.force);
    flags.flag("--change", "Change the reservation of that name", asked.change);
}

Reservation reserve(NodeClient& node, const ReserveOptions& asked) {
    return from_value<Reservation>(parse_json(
        node.call("Reserve",
                  [&](bus::Message& call) { call.append_options(changed_from_default(asked)); })
            .read()
            .string()));
}

void unreserve(NodeClient& node, const std::string& name) {
    node.call("Unreserve", [&](bus::Message& call) { call.append("s", printable(name).c_str()); });
}

int reserve_command(Invocation& invocation) {
    Flags flags("corral reserve [OPTIONS] [NAME]",
                "Books CPUs, memory or GPUs for some users; with none of those, the whole node. "
                "Without options, lists the reservations.");
    ReserveOptions asked;
    bool deletes = false;
    bool json = false;
    add_reserve_flags(flags, asked);
    flags.flag("--delete", "Delete the reservation of that name", deletes);
    flags.flag("--json", "Print JSON", json);
    invocation.add_global_flags(flags);
    flags.examples("corral reserve class --groups students --gpus 2 --begin 14:00 --time 2h\n"
                   "corral reserve class --change --time 3h\ncorral reserve --delete class");
    const std::vector<std::string> names = flags.parse(invocation.arguments);
    const bool books = !changed_from_default(asked).object().empty();
    if (deletes && books)
        fail_invalid("--delete takes only a name");
    if (names.size() > 1 || (names.empty() && (deletes || books)))
        fail_invalid("name one reservation (see \"corral reserve --help\")");
    asked.name = names.empty() ? "" : names[0];

    NodeClient node(invocation);
    if (deletes)
        return unreserve(node, asked.name), 0;
    std::vector<Reservation> shown =
        books ? std::vector{reserve(node, asked)} : node.node().reservations;
    if (!names.empty())
        std::erase_if(shown, [&](const Reservation& each) { return each.name != asked.name; });
    if (!names.empty() && shown.empty())
        fail(ErrorKind::NotFound, "there is no reservation \"{}\" (see \"corral reserve --help\")",
             asked.name);
    json ? print_json(to_value(shown)) : print(describe_reservations(shown));
    return 0;
}

} // namespace corral::cli
