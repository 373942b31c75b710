#include "corrald/calls/lister.h"

#include "corrald/node.h"

namespace corral {
namespace {

/// Few enough that the caller reads one part while the next is made.
constexpr size_t most_rows_a_part = 200;

} // namespace

Lister::Lister(Node& node, const Listing& listing, uid_t caller)
    : node_(node), listing_(listing), caller_(caller) {
    if (listing.job)
        listing_.job = node.queue().resolve(*listing.job).job();
}

std::optional<Id> Lister::next_job() {
    const Queue& queue = node_.queue();
    if (listing_.job && !last_)
        return listing_.job;
    if (listing_.job) {
        const Entry* entry = queue.find(*listing_.job);
        if (!entry || !entry->array)
            return std::nullopt;
        const auto next = entry->array->elements.upper_bound(last_index_);
        if (next == entry->array->elements.end())
            return std::nullopt;
        last_index_ = next->first;
        return next->second;
    }
    const Id after = last_.value_or(listing_.after.value_or(Id()));
    const auto kept = node_.running().all().upper_bound(after);
    std::optional<Id> next;
    if (listing_.waiting)
        next = queue.next_after(after, listing_.mine ? std::optional(caller_) : std::nullopt);
    if (kept != node_.running().all().end() && (!next || kept->first < *next))
        next = kept->first;
    return next;
}

void Lister::add_job(const Id& id, std::vector<Shown>& all) const {
    const Job* job = node_.running().find_job(id);
    const Status* kept = job && job->described() ? &job->status() : nullptr;
    const Entry* entry = node_.queue().find(id);
    if ((!kept && (!is_shown(entry) || !listing_.waiting)) ||
        (listing_.mine && (kept ? kept->record.uid : entry->uid) != caller_))
        return;
    if (kept) {
        all.push_back(show_kept(node_, *kept));
        for (const Status* step : job->steps())
            all.push_back(show_kept(node_, *step));
        return;
    }
    all.push_back(show_stored(node_, *entry));
    if (entry->kind != Entry::Kind::Batch && all.back().status.progress.phase == Phase::Pending)
        all.push_back(as_first_step(all.back()));
}

std::vector<Shown> Lister::next() {
    std::vector<Shown> all;
    all.reserve(listing_.job ? 0 : most_rows_a_part);
    for (Usec end = monotonic_now() + slice_of_turn;
         !done_ && all.size() < most_rows_a_part && monotonic_now() < end;) {
        last_ = !listing_.job && jobs_ == listing_.limit ? std::nullopt : next_job();
        done_ = !last_;
        const size_t before = all.size();
        if (last_)
            add_job(*last_, all);
        // The first may have had to wait for a forecast, which serves the others too.
        if (before == 0 && !all.empty())
            end = monotonic_now() + slice_of_turn;
        jobs_ += all.size() > before ? 1 : 0;
    }
    return all;
}

} // namespace corral
