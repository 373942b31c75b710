#include "scheduler/calendar.h"

#include <algorithm>

namespace corral {
namespace {

/// The whole node is also booked as all its jobs, of which there can be any number.
int64_t node_total(const Pool& pool, std::string_view of) {
    return of == kind::jobs ? INT32_MAX : amount_of(pool.total(), of);
}

int64_t booked_amount(const Reservation& reservation, const Pool& pool, std::string_view of) {
    const bool is_of_node = !of.starts_with(kind::license);
    return reservation.whole_node && is_of_node ? node_total(pool, of)
                                                : amount_of(reservation.amounts, of);
}

} // namespace

const Reservation* find_reservation(std::span<const Reservation> reservations, int64_t serial) {
    const auto found = std::ranges::find(reservations, serial, &Reservation::serial);
    return serial == 0 || found == reservations.end() ? nullptr : &*found;
}

Calendar::Calendar(std::span<const Reservation> reservations, const Pool& pool, Usec now)
    : reservations_(reservations), pool_(&pool), now_(now) {
    if (reservations.empty())
        return;
    kinds_.push_back(kind::jobs);
    for (const Amount& each : pool.total())
        kinds_.emplace_back(each.kind);
    for (const Reservation& reservation : reservations)
        for (const std::string_view of : kinds_)
            amounts_[&reservation].push_back(booked_amount(reservation, pool, of));
    for (const Reservation& reservation : reservations)
        add_moment(std::max(reservation.start, now));
}

/// A job that is past its end still has what it holds.
Calendar::Use Calendar::use_of(const Holding& job, std::optional<Usec> from) const {
    const Usec start = from.value_or(now_);
    Use use{start,
            std::max(job.end.value_or(Usec::max()), start + 1us),
            {},
            find_reservation(reservations_, job.grant->reservation)};
    // Its limit was cut to that end, and its clock started a moment later.
    if (use.own && use.until - 1s < use.own->end)
        use.until = std::min(use.until, use.own->end);
    for (const std::string_view of : kinds_)
        use.counts.push_back(pool_->amount_held(job, of));
    if (job.grant->gpu_memory && !kinds_.empty())
        for (const Gpu& gpu : distinct(job.grant->gpus))
            use.shared.push_back(gpu.name);
    return use;
}

int64_t Calendar::added_by(const Use& use, size_t of, const Moment& moment) const {
    if (use.shared.empty() || kinds_[of] != kind::gpus)
        return use.counts[of];
    return std::ranges::count_if(use.shared, [&](const std::string& card) {
        const auto found = moment.sharers.find({use.own, card});
        return found == moment.sharers.end() || found->second == 0;
    });
}

void Calendar::count(const Use& use, int sign, Moment& moment) const {
    const auto own = moment.booked.find(use.own);
    const auto count_sharers = [&](int change) {
        for (const std::string& card : use.shared)
            moment.sharers[{use.own, card}] += change;
    };
    count_sharers(std::min(sign, 0));
    for (size_t of = 0; of < kinds_.size(); ++of) {
        const bool is_booked = own != moment.booked.end() && amounts_.at(use.own)[of] > 0;
        (is_booked ? own->second : moment.left)[of] -= sign * added_by(use, of, moment);
    }
    count_sharers(std::max(sign, 0));
}

void Calendar::count(Use use, int sign) {
    if (reservations_.empty())
        return;
    add_moment(use.from);
    for (auto each = moments_.lower_bound(use.from);
         each != moments_.end() && each->first < use.until; ++each)
        count(use, sign, each->second);
    uses_.emplace_back(std::move(use), sign);
}

void Calendar::add_moment(Usec time) {
    if (moments_.contains(time))
        return;
    Moment& moment = moments_[time];
    for (const std::string_view of : kinds_)
        moment.left.push_back(node_total(*pool_, of));
    for (const auto& [reservation, amounts] : amounts_) {
        if (!reservation->covers(time))
            continue;
        moment.booked[reservation] = amounts;
        for (size_t of = 0; of < kinds_.size(); ++of)
            moment.left[of] -= amounts[of];
    }
    for (const auto& [use, sign] : uses_)
        if (use.from <= time && time < use.until)
            count(use, sign, moment);
}

const Reservation* Calendar::objection(const Holding& job, std::optional<Usec> from) {
    if (reservations_.empty())
        return nullptr;
    const Use use = use_of(job, from);
    add_moment(use.from);
    for (auto each = moments_.lower_bound(use.from);
         each != moments_.end() && each->first < use.until; ++each) {
        const Moment& moment = each->second;
        const auto own = moment.booked.find(use.own);
        for (size_t of = 0; of < kinds_.size(); ++of) {
            const int64_t added = added_by(use, of, moment);
            if (added == 0)
                continue;
            if (own != moment.booked.end() && amounts_.at(use.own)[of] > 0) {
                if (added > own->second[of])
                    return use.own;
            } else if (added > moment.left[of]) {
                for (const auto& [reservation, left] : moment.booked)
                    if (amounts_.at(reservation)[of] > 0)
                        return reservation;
            }
        }
    }
    return nullptr;
}

bool Calendar::leaves_whole(const Reservation& reservation) const {
    for (const auto& [time, moment] : moments_)
        for (size_t of = 0; of < kinds_.size() && reservation.covers(time); ++of)
            if (amounts_.at(&reservation)[of] > 0 && moment.left[of] < 0)
                return false;
    return true;
}

const Reservation* Calendar::bar(std::span<const Reservation> reservations, const Pool& pool,
                                 const Holding& job, Usec now) {
    for (const Reservation& reservation : reservations) {
        const auto is_short = [&](const Amount& booked) {
            const int64_t held = pool.amount_held(job, booked.kind);
            return held > 0 && held > node_total(pool, booked.kind) - booked.count;
        };
        if ((reservation.is_drain() || reservation.serial != job.grant->reservation) &&
            reservation.end > now && job.end.value_or(Usec::max()) > reservation.start &&
            (reservation.whole_node || std::ranges::any_of(reservation.amounts, is_short)))
            return &reservation;
    }
    return nullptr;
}

} // namespace corral
