#include "corrald/calls/lister.h"

#include "accounting/query.h"
#include "corrald/node.h"

namespace corral {
namespace {

/// Few enough that the caller reads one part while the next is made.
constexpr int most_jobs_a_part = 128;

} // namespace

Lister::Lister(Node& node, const Listing& listing, uid_t caller)
    : node_(node), listing_(listing), caller_(caller) {
    if (listing.mine)
        listing_.owner = caller;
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
        next = queue.next_after(after, listing_.owner);
    if (kept != node_.running().all().end() && (!next || kept->first < *next))
        next = kept->first;
    return next;
}

bool Lister::is_wanted(const Status* kept, const Entry* entry) const {
    if (kept ? !listing_.running : !is_shown(entry) || !listing_.waiting)
        return false;
    const uid_t owner = kept ? kept->record.uid : entry->uid;
    if (listing_.owner && owner != *listing_.owner)
        return false;
    if (searches()) {
        const std::string_view name = kept ? kept->record.name : entry->name;
        if (!search_finds(listing_.search, kept ? kept->id() : entry->id,
                          node_.users().name_of(owner),
                          owner == caller_ || others_ == Access::Owner ? name : ""))
            return false;
    }
    return kept || !listing_.starts_by ||
           node_.core().estimated_start(*entry).value_or(Usec::max()) <= *listing_.starts_by;
}

bool Lister::give_job(const Id& id, const Each& each) const {
    const Job* job = node_.running().find_job(id);
    const Status* kept = job && job->described() ? &job->status() : nullptr;
    const Entry* entry = node_.queue().find(id);
    if (!is_wanted(kept, entry))
        return false;
    if (kept) {
        each(show_kept(node_, *kept));
        if (listing_.steps)
            for (const Status* step : job->steps())
                each(show_kept(node_, *step));
        return true;
    }
    Shown shown = show_stored(node_, *entry);
    if (!listing_.steps || entry->kind == Entry::Kind::Batch ||
        shown.status.progress.phase != Phase::Pending) {
        each(std::move(shown));
    } else {
        each(Shown(shown));
        each(as_first_step(std::move(shown)));
    }
    return true;
}

void Lister::next(const Each& each) {
    const int before = jobs_;
    for (Usec end = monotonic_now() + slice_of_turn;
         !done_ && jobs_ < before + most_jobs_a_part && monotonic_now() < end;) {
        last_ = !listing_.job && jobs_ == listing_.limit ? std::nullopt : next_job();
        done_ = !last_;
        // The first may have had to wait for a forecast, which serves the others too.
        if (last_ && give_job(*last_, each) && ++jobs_ == before + 1)
            end = monotonic_now() + slice_of_turn;
    }
}

} // namespace corral
