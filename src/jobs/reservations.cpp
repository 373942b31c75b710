#include "jobs/reservations.h"

#include "base/text.h"
#include "scheduler/calendar.h"

#include <algorithm>

namespace corral::jobs {
namespace {

constexpr size_t most_members = 4096;

[[noreturn]] void fail_unknown(const std::string& name) {
    fail(ErrorKind::NotFound, ErrorCode::NoSuchReservation,
         "there is no reservation \"{}\" (see \"corral reserve\")", ellipsize(name, 64));
}

void take_times(Reservation& reservation, const ReserveOptions& asked, Usec now) {
    for (const Usec span : {asked.duration.value_or(0us), asked.lapse.value_or(0us)})
        if (span < 0us || span > longest_duration)
            fail_invalid("a reservation's times must be from 0 to 100 years");
    if (asked.start > now + longest_duration || asked.end > now + 2 * longest_duration)
        fail_invalid("a reservation must begin within the next 100 years");
    if (asked.end && asked.duration)
        fail_invalid("give a reservation either its length or its end");
    if (!asked.change && !asked.end && !asked.duration)
        fail_invalid("say how long the reservation lasts");
    const Usec length = asked.duration.value_or(reservation.end - reservation.start);
    if (asked.start < now - 10min && asked.start)
        fail_invalid("the reservation would begin in the past, at {}", format_time(*asked.start));
    if (asked.start || !asked.change)
        reservation.start = std::max(asked.start.value_or(now), now);
    reservation.end = asked.end.value_or(reservation.start + length);
    if (reservation.end <= std::max(reservation.start, now))
        fail_invalid("the reservation would be over before it begins");
    if (asked.lapse)
        reservation.lapse = asked.lapse > 0us ? asked.lapse : std::nullopt;
}

void take_amounts(Reservation& reservation, const ReserveOptions& asked, const Amounts& total,
                  int cpus_per_gpu) {
    Amounts& amounts = reservation.amounts;
    const auto set = [&](std::string_view of, int64_t count) {
        if (count < 0 || count > amount_of(total, of))
            fail(ErrorKind::LimitExceeded, "cannot book {}, since jobs can have only {}",
                 describe(Amount{std::string(of), std::max<int64_t>(count, 0)}),
                 describe(Amount{std::string(of), amount_of(total, of)}));
        add_to(amounts, of, count - amount_of(amounts, of));
    };
    if (asked.gpus)
        set(kind::gpus, *asked.gpus);
    // GPUs are no use without CPUs.
    if (const int64_t all = amount_of(total, kind::cpus);
        !asked.cpus && asked.gpus > 0 && amount_of(amounts, kind::cpus) == 0)
        set(kind::cpus,
            std::clamp<int64_t>(cpus_per_gpu > 0 ? int64_t{cpus_per_gpu} * *asked.gpus
                                                 : all * *asked.gpus / amount_of(total, kind::gpus),
                                1, all));
    if (asked.cpus)
        set(kind::cpus, *asked.cpus);
    if (asked.memory)
        set(kind::memory, asked.memory->count());
    for (const Amount& license : parse_licenses(asked.licenses.value_or("")))
        set(license.kind, license.count);
    std::erase_if(amounts, [](const Amount& each) { return each.count == 0; });
    if (amounts.empty() && (asked.cpus || asked.gpus || asked.memory || asked.licenses))
        fail_invalid("the reservation would book nothing");
    reservation.whole_node = amounts.empty();
}

void require_free(const std::vector<Reservation>& all, const Reservation& wanted,
                  const Situation& seen, bool ignores_jobs) {
    const Pool pool(seen.hardware, seen.config);
    Calendar calendar(all, pool, seen.now);
    std::vector<std::string> names;
    const auto refuse = [&](std::string_view doing) {
        fail(ErrorKind::Busy, ErrorCode::WouldWait, "too little is free at that time, since {} {}",
             ellipsize(join(names, ", "), 200), doing);
    };
    if (!calendar.leaves_whole(wanted)) {
        for (const Reservation& other : all)
            if (&other != &wanted && other.start < wanted.end && wanted.start < other.end)
                names.push_back(other.name);
        refuse(names.size() == 1 ? "is booked then" : "are booked then");
    }
    for (const Holding& job : seen.running) {
        if (job.scavenges() || job.end.value_or(Usec::max()) <= std::max(wanted.start, seen.now))
            continue;
        calendar.hold(job);
        if (!job.is_slot && job.grant->reservation != wanted.serial)
            names.push_back(seen.title_of(job.job));
    }
    if (!ignores_jobs && !calendar.leaves_whole(wanted))
        refuse("may still run then (--force books it anyway, and ends no job)");
}

} // namespace

const Reservation* Reservations::find(std::string_view name) const {
    const auto found = std::ranges::find(all_, name, &Reservation::name);
    return found == all_.end() ? nullptr : &*found;
}

void Reservations::resume(std::vector<Reservation> stored) {
    all_ = std::move(stored);
    std::ranges::stable_sort(all_, {}, &Reservation::start);
}

Reservation Reservations::book(const ReserveOptions& asked, uid_t by, const Situation& seen) {
    const Reservation* present = find(asked.name);
    if (asked.change && !present)
        fail_unknown(asked.name);
    if (!asked.change && present)
        fail(ErrorKind::Busy, "there is a reservation {} already (--change changes it)",
             asked.name);
    if (!present && all_.size() >= most)
        fail(ErrorKind::LimitExceeded, "there are {} reservations, which is the most", most);
    Reservation wanted = present ? *present : Reservation{seen.now.count(), asked.name};
    for (int number = 1; wanted.name.empty(); ++number)
        if (const std::string name = format("reservation_{}", number); !find(name))
            wanted.name = name;
    while (!present && find_reservation(all_, wanted.serial))
        ++wanted.serial;
    require_plain_name("a reservation", wanted.name);
    take_times(wanted, asked, seen.now);
    take_amounts(wanted, asked, Pool(seen.hardware, seen.config).total(), seen.config.cpus_per_gpu);
    wanted.users = asked.users.value_or(wanted.users);
    wanted.groups = asked.groups.value_or(wanted.groups);
    if (const size_t members = wanted.users.size() + wanted.groups.size();
        members == 0 || members > most_members)
        fail_invalid("name from 1 to {} users or groups that may use the reservation",
                     most_members);

    std::vector<Reservation> changed = all_;
    std::erase_if(changed, [&](const Reservation& each) { return each.name == wanted.name; });
    const auto place = changed.insert(
        std::ranges::upper_bound(changed, wanted.start, {}, &Reservation::start), wanted);
    const bool is_no_larger = present && present->start <= wanted.start &&
                              present->end >= wanted.end && present->amounts == wanted.amounts;
    require_free(changed, *place, seen, asked.force || is_no_larger);
    lives_.emit(Notice{format("reservation {} {} by uid {}: {}, from {} to {}", wanted.name,
                              present ? "changed" : "made", by, wanted.describe_amounts(),
                              format_time(wanted.start), format_time(wanted.end))});
    lives_.save_reservations(all_ = std::move(changed));
    return wanted;
}

void Reservations::remove(const std::string& name, uid_t by) {
    const Reservation* present = find(name);
    if (!present)
        fail_unknown(name);
    drop(*present, format("deleted by uid {}", by));
}

void Reservations::drop(const Reservation& reservation, std::string_view why) {
    lives_.emit(Notice{format("reservation {} {}", reservation.name, why)});
    idle_since_.erase(reservation.serial);
    all_.erase(all_.begin() + (&reservation - all_.data()));
    lives_.save_reservations(all_);
}

Usec Reservations::drop_expired() {
    const Usec now = lives_.now.wall;
    Usec next = Usec::max();
    for (size_t place = all_.size(); place-- > 0;) {
        const Reservation& each = all_[place];
        Usec until = each.end;
        if (!each.lapse || each.start > now || lives_.queue.is_used(each.serial))
            idle_since_.erase(each.serial);
        else
            until =
                std::min(until, idle_since_.emplace(each.serial, now).first->second + *each.lapse);
        if (until <= now)
            drop(each, each.end <= now ? "is over" : "has lapsed, since no job used it");
        else
            next = std::min(next, each.start > now ? each.start : until);
    }
    return next;
}

} // namespace corral::jobs
