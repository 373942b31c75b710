#include "jobs/queue.h"

#include <algorithm>
#include <bit>

namespace corral {
namespace {

constexpr int64_t block_size = 64;
/// Of scripts and environments on the state disk.
constexpr Bytes most_queued_per_user = gibibyte * 4;

int64_t block_of(const Id& id) {
    return id.job_number() / block_size;
}

uint64_t bit_of(const Id& id) {
    return uint64_t{1} << id.job_number() % block_size;
}

void tally_in(auto& counts, const auto& key, int sign) {
    if (const auto count = counts.try_emplace(key).first; (count->second += sign) == 0)
        counts.erase(count);
}

} // namespace

using life::Stage;

const Entry* Queue::find(const Id& job) const {
    const auto found = entries_.find(job);
    return found == entries_.end() ? nullptr : &found->second;
}

Queue::Load Queue::load_of(uid_t uid) const {
    const auto found = loads_.find(uid);
    return found == loads_.end() ? Load() : found->second;
}

int64_t Queue::jobs_in(uid_t uid, const Partition& partition, const NodeConfig& config) const {
    int64_t jobs = 0;
    for (auto each = partition_loads_.lower_bound({uid, {}});
         each != partition_loads_.end() && each->first.first == uid; ++each)
        jobs += &config.partition_of(each->first.second) == &partition ? each->second : 0;
    return jobs;
}

void Queue::set_tiers(const NodeConfig& config, std::span<const Reservation> reservations) {
    std::map<std::string, int> tiers;
    for (const char* name : {"", scavenger_partition})
        tiers[name] = tier::of(config.partition_of(name));
    for (const Partition& partition : config.partitions)
        tiers[partition.name] = tier::of(partition);
    std::set<int64_t> serials;
    for (const Reservation& reservation : reservations)
        serials.insert(reservation.serial);
    const bool affects_jobs = std::ranges::any_of(booked_jobs_, [&](const auto& each) {
        return serials.contains(each.first) != reservations_.contains(each.first);
    });
    if (!entries_.empty() && (affects_jobs || tiers != tiers_))
        sorted_up_to_ = Id();
    tiers_ = std::move(tiers);
    reservations_ = std::move(serials);
}

Turn Queue::turn_of(const Entry& entry) const {
    const auto own = tiers_.find(entry.demand->partition);
    const int usual = (own == tiers_.end() ? tiers_.begin() : own)->second;
    const int rank = usual >= tier::scavenging                           ? usual
                     : entry.preempts                                    ? tier::urgent
                     : entry.first_of_all                                ? tier::first
                     : reservations_.contains(entry.demand->reservation) ? tier::reserved
                                                                         : usual;
    return {rank,           -entry.put_first.count(), entry.nice,
            entry.origin(), entry.array != nullptr,   entry.id};
}

void Queue::require_room_on_disk(uid_t uid) const {
    if (Bytes(load_of(uid).bytes) > most_queued_per_user)
        fail(ErrorKind::LimitExceeded,
             "the scripts and environments of your waiting jobs take {}, which is the most; an "
             "array needs only one of each",
             most_queued_per_user);
}

SharedDemand Queue::share(const Demand& demand) {
    if (demands_.size() > 2 * demands_in_use_ + 16) {
        std::erase_if(demands_, [](const auto& each) { return each.second.use_count() == 1; });
        demands_in_use_ = demands_.size();
    }
    SharedDemand& shared = demands_[to_cbor(changed_from_default(demand))];
    if (!shared)
        shared = std::make_shared<Demand>(demand);
    return shared;
}

Id Queue::resolve(const Id& id) const {
    const Entry* entry = id.is_command() ? find(id.job()) : nullptr;
    if (!entry || !entry->array || !entry->array->elements.contains(id.command_number()))
        return id;
    return id.within_element(entry->array->elements.at(id.command_number()));
}

/// Puts the entry in the indexes and totals, or takes it out.
void Queue::count(const Entry& entry, int sign) {
    effort_ += effort_of_job / 2;
    if (entry.run && sign > 0)
        runs_.insert(entry.id);
    else if (entry.run)
        runs_.erase(entry.id);
    if (entry.demand->reservation != 0)
        tally_in(booked_jobs_, entry.demand->reservation, sign);
    if (entry.is_element()) {
        Array& array = *entries_.at(entry.origin()).array;
        array.active += entry.stage() == Stage::Claimed || is_launched(entry.stage()) ? sign : 0;
        array.suspended += entry.run && entry.run->phase == Phase::Suspended ? sign : 0;
        const bool returns =
            entry.stage() == Stage::Clearing || (entry.stage() == Stage::Recalled && !entry.run);
        array.returning += returns && !entry.held ? sign : 0;
        array.unbegun += entry.started == 0us ? sign : 0;
        loads_[entry.uid].bytes += sign * std::ssize(entry.description);
        return;
    }
    if (sign > 0)
        names_.emplace(entry.uid, entry.name, entry.id);
    else
        names_.erase({entry.uid, entry.name, entry.id});
    Load& load = loads_[entry.uid];
    load.jobs += entry.stored() ? sign : 0;
    load.bytes += int64_t{sign} * entry.size;
    if (entry.stored())
        tally_in(partition_loads_, std::pair(entry.uid, entry.demand->partition), sign);
}

void Queue::note_changed(const Entry& entry) {
    if (entry.stored() && changed_.insert(entry.id).second)
        effort_ += std::ssize(entry.dependency.terms) / effort_of_job;
}

std::optional<Id> Queue::next_after(const Id& id, std::optional<uid_t> user) const {
    if (!user) {
        const auto next = entries_.upper_bound(id);
        return next == entries_.end() ? std::nullopt : std::optional(next->first);
    }
    for (auto block = owned_.lower_bound({*user, block_of(id)});
         block != owned_.end() && block->first.first == *user; ++block) {
        const int64_t number = block->first.second;
        const uint64_t passed = number == block_of(id) ? bit_of(id) | (bit_of(id) - 1) : 0;
        if (const uint64_t left = block->second & ~passed)
            return Id(number * block_size + std::countr_zero(left));
    }
    return std::nullopt;
}

const Entry& Queue::add(Entry given) {
    Entry& entry = entries_.emplace(given.id, std::move(given)).first->second;
    owned_[{entry.uid, block_of(entry.id)}] |= bit_of(entry.id);
    if (entry.is_element())
        entries_.at(entry.origin()).array->elements[entry.index()] = entry.id;
    if (SharedText& known = user_names_[entry.uid]; known && entry.user && *known == *entry.user)
        entry.user = known;
    else if (entry.user)
        known = entry.user;
    note_changed(entry);
    count(entry, 1);
    register_terms(entry, true);
    entry.term_counts = count_terms(entry.dependency);
    find_ready_elements(entry);
    refresh(entry);
    refresh_namesakes(entry.uid, entry.name);
    post_start(entry);
    return entry;
}

void Queue::change(const Id& job, const Edit& edit) {
    note_changed(entries_.at(job));
    annotate(job, edit);
}

void Queue::annotate(const Id& job, const Edit& edit) {
    Entry& entry = entries_.at(job);
    const std::string name = entry.name;
    const Usec started = entry.started;
    count(entry, -1);
    edit(entry);
    count(entry, 1);
    refresh(entry);
    if (entry.started != started)
        post_start(entry);
    if (entry.name == name)
        return;
    refresh_namesakes(entry.uid, name);
    refresh_namesakes(entry.uid, entry.name);
    if (entry.counts().singleton)
        stale_.insert(job);
}

void Queue::set_dependency(const Id& job, Dependency dependency) {
    Entry& entry = entries_.at(job);
    if (entry.dependency.terms.empty() && dependency.terms.empty())
        return;
    register_terms(entry, false);
    entry.dependency = std::move(dependency);
    entry.term_counts = count_terms(entry.dependency);
    entry.knows_its_doom = false;
    register_terms(entry, true);
    note_changed(entry);
    find_ready_elements(entry);
    refresh(entry);
}

void Queue::remove(const Id& job, const Record* last) {
    const auto removed = entries_.extract(job);
    Entry& entry = removed.mapped();
    if (const auto block = owned_.find({entry.uid, block_of(entry.id)});
        (block->second &= ~bit_of(entry.id)) == 0)
        owned_.erase(block);
    count(entry, -1);
    register_terms(entry, false);
    offer(entry, 0);
    due_.erase({entry.due, entry.id});
    waiting_jobs_ -= entry.weight;
    note_changed(entry);
    if (entry.is_element())
        note_element_end(entry, last);
    if (last)
        learn(*last);
    refresh_namesakes(entry.uid, entry.name);
}

/// Only the first of a user's jobs of a name can be a singleton. The second may just have been.
void Queue::refresh_namesakes(uid_t uid, std::string_view name) {
    auto next = names_.lower_bound({uid, name, Id()});
    for (int place = 0; place < 2 && next != names_.end() && std::get<0>(*next) == uid &&
                        std::get<1>(*next) == name;
         ++place, ++next) {
        Entry& entry = entries_.at(std::get<Id>(*next));
        if (!entry.counts().singleton)
            continue;
        // At once, since a singleton that is no longer the first must not start.
        find_ready_elements(entry);
        refresh(entry);
        if (entry.array)
            stale_.insert(entry.id);
    }
}

/// Brings the lines, the counts and the alarms up to date with the entry.
void Queue::refresh(Entry& entry) {
    const Stage stage = entry.stage();
    const bool contends = stage == Stage::Waiting || (stage == Stage::Joined && entry.run) ||
                          (stage == Stage::Arriving && !entry.stored());
    const std::optional<Wait> waits_for = contends ? obstacle(entry) : std::nullopt;
    const bool pending = waits(stage) || stage == Stage::Claimed || stage == Stage::Admitting;
    const int weight = !pending      ? 0
                       : entry.array ? static_cast<int>(entry.array->waiting.size())
                                     : 1;
    waiting_jobs_ += weight - std::exchange(entry.weight, weight);
    due_.erase({std::exchange(entry.due, 0us), entry.id});
    const Usec too_late =
        contends && weight > 0 && entry.deadline > 0us ? entry.latest_start() + 1us : Usec::max();
    if (too_late <= now_)
        stuck_.insert(entry.id);
    else if (waits_for == Wait::BeginTime || too_late < Usec::max())
        due_.emplace(entry.due = std::min(too_late, waits_for == Wait::BeginTime ? not_before(entry)
                                                                                 : too_late),
                     entry.id);
    if (waits_for == Wait::DependencyFailed && weight > 0 &&
        (entry.kill_on_invalid_dependency || !entry.knows_its_doom))
        stuck_.insert(entry.id);

    const bool ready = contends && !waits_for;
    if (!entry.array && !entry.is_element())
        return offer(entry, ready ? 1 : 0);
    Entry& origin = entries_.at(entry.origin());
    if (entry.is_element()) {
        offer(entry, 0);
        origin.array->offered.erase(entry.id);
        origin.array->throttled.erase(entry.id);
        if (ready)
            origin.array->throttled.insert(entry.id);
    }
    refresh_array(origin);
}

void Queue::offer(Entry& entry, int count) {
    lines_.offer(entry.uid, turn_of(entry), entry.demand, count);
}

std::optional<Usec> Queue::next_time() const {
    return due_.empty() ? std::nullopt : std::optional(due_.begin()->first);
}

bool Queue::has_work() const {
    return !unsettled_.empty() || !news_.empty() || !stale_.empty() || sorted_up_to_ ||
           next_time().value_or(Usec::max()) <= now_;
}

/// A little of each kind, so that none waits for another's backlog.
void Queue::work() {
    effort_ += effort_of_job;
    if (next_time().value_or(Usec::max()) <= now_)
        refresh(entries_.at(due_.begin()->second));
    if (!unsettled_.empty())
        if (const auto found = entries_.find(unsettled_.extract(unsettled_.begin()).value());
            found != entries_.end())
            settle_terms(found->second);
    if (!news_.empty())
        deliver_news();
    if (sorted_up_to_ && (sorted_up_to_ = next_after(*sorted_up_to_, {})))
        stale_.insert(*sorted_up_to_);
    if (stale_.empty())
        return;
    const auto found = entries_.find(stale_.extract(stale_.begin()).value());
    if (found == entries_.end())
        return;
    Entry& entry = found->second;
    if (entry.array && entry.counts().singleton) {
        find_ready_elements(entry);
        for (const auto& [index, element] : entry.array->elements)
            stale_.insert(element);
    }
    refresh(entry);
}

std::set<Id> Queue::take_changed() {
    for (const Id& job : changed_) {
        behind_.erase(job);
        if (const auto found = entries_.find(job);
            found != entries_.end() && found->second.term_counts)
            found->second.term_counts->unsaved = 0;
    }
    return std::exchange(changed_, {});
}

std::optional<Id> Queue::take_stuck() {
    return stuck_.empty() ? std::nullopt : std::optional(stuck_.extract(stuck_.begin()).value());
}

Usec Queue::not_before(const Entry& entry) const {
    return std::max(entry.begin, standing_of(entry, std::nullopt).not_before);
}

std::optional<Wait> Queue::obstacle(const Entry& entry, std::optional<int> index) const {
    const Array* array = entry.array.get();
    const bool some_are_ready =
        array && !index && !entry.counts().correlated.empty() && !array->ready.empty();
    const Standing standing = some_are_ready ? Standing::Met : standing_of(entry, index).standing;
    const bool held_apart =
        array && !array->held.empty() &&
        (index ? array->held.has(*index) : array->held.size() == array->waiting.size());
    if (standing == Standing::Failed && !(held_apart && !entry.counts().correlated.empty()))
        return Wait::DependencyFailed;
    if (entry.held || held_apart)
        return Wait::Held;
    if (standing == Standing::Open)
        return Wait::Dependency;
    if (not_before(entry) > now_)
        return Wait::BeginTime;
    if (entry.latest_start() < now_)
        return Wait::Impossible;
    if (entry.client_away)
        return Wait::Client;
    return std::nullopt;
}

} // namespace corral
