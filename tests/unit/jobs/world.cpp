#include "world.h"

#include "base/overloaded.h"
#include "base/text.h"
#include "corrald/store/queue_store.h"
#include "jobs/endings.h"

namespace corral {

World::World() : core_(std::make_unique<jobs::Jobs>(static_cast<jobs::NodeFacts&>(*this))) {}

jobs::Conditions World::conditions() const {
    jobs::Conditions seen = state;
    if (!unanswered_.empty())
        seen.blocked_by = "news of a job";
    return seen;
}

std::string World::objection_to(uid_t uid) {
    return barred_.contains(uid) && !names.contains(uid) ? "the user directory" : "";
}

Entry World::entry_for(const Submitted& job) {
    Entry entry;
    entry.id = take_id();
    entry.uid = job.uid;
    if (names.contains(job.uid))
        entry.user = std::make_shared<std::string>(names.at(job.uid));
    entry.name = job.name;
    entry.kind = job.kind;
    entry.description = to_cbor(Value::Object());
    Demand demand{.resources = tasks(job.cpus),
                  .time_limit = job.time_limit,
                  .partition = job.partition,
                  .reservation = job.reservation};
    if (job.gpus > 0)
        demand.resources.gpus = job.gpus;
    entry.demand = std::make_shared<Demand>(demand);
    entry.dependency = Dependency::parse(job.dependency);
    entry.held = job.held;
    entry.begin = job.begin;
    entry.kill_on_invalid_dependency = job.kill_on_invalid;
    entry.requeue = job.requeue;
    if (!job.array.empty()) {
        const ArraySpec spec = ArraySpec::parse(job.array);
        entry.array = std::make_shared<Array>();
        entry.array->indices = entry.array->waiting = spec.indices;
        entry.array->most_at_once = spec.most_at_once;
    }
    return entry;
}

Record World::describe(const Entry& entry) const {
    Record record;
    record.id = entry.id;
    record.uid = entry.uid;
    record.name = entry.name;
    record.restarts = entry.restarts;
    record.time_limit = entry.demand->time_limit;
    record.submitted = now.wall;
    if (entry.array)
        record.array = entry.array->tally();
    if (entry.is_element()) {
        record.array_job = entry.origin();
        record.array_index = entry.index();
    }
    return record;
}

Id World::submit(const Submitted& job) {
    Entry entry = entry_for(job);
    const Id id = entry.id;
    raise(jobs::Arrive{std::move(entry), {}, [this, id](const Error* error) {
                           EXPECT_TRUE(error || disk.contains(id)) << "an id comes before its row";
                           if (!error)
                               acknowledged.insert(id);
                       }});
    return id;
}

std::optional<Id> World::run_now(const Submitted& job) {
    Entry entry = entry_for(job);
    entry.kind = Entry::Kind::Unstored;
    const Id id = entry.id;
    raise(jobs::StartNow{std::move(entry), {}});
    return keepers.contains(id) ? std::optional(*acknowledged.insert(id).first) : std::nullopt;
}

void World::command(jobs::Control control) {
    control.as_admin = control.by == 0;
    control.answer = [this, all = control.refused](const Error*) { refused = *all; };
    raise(std::move(control));
}

std::string World::order(Verb verb, const std::string& targets, uid_t by, Changes changes) {
    jobs::Control control{verb, {}, by};
    for (const std::string& word : words(targets))
        control.targets.push_back(Target::parse(word));
    control.changes = std::move(changes);
    refused = {{{}, {}, {}, "no answer"}};
    command(std::move(control));
    settle();
    std::vector<std::string> messages;
    for (const Refused& each : refused)
        messages.push_back(each.message);
    return join(messages, "; ");
}

void World::finish(Id job, int exit_code) {
    finish(job, {exit_code == 0 ? State::Completed : State::Failed, {}, {}, {exit_code, {}}});
}

void World::finish(Id job, const Cause& cause) {
    const Status status = keepers.extract(job).mapped();
    Record record = status.record;
    record.start = status.progress.start;
    record.end = now.wall;
    record.take_cause(cause);
    EXPECT_TRUE(history[job].emplace(record.restarts, record).second) << "a run has two records";
    std::erase_if(orders_, [&](const auto& order) { return message::target_of(order) == job; });
    unanswered_.erase(job);
    raise(jobs::Over{job});
    raise(jobs::NodeChanged{});
}

void World::pass_time(Usec span) {
    now = {now.wall + span, now.monotonic + span};
}

void World::raise(jobs::Event event) {
    const int64_t effort = queue().effort();
    std::vector<jobs::Effect> effects = core_->apply(std::move(event), now);
    most_effort = std::max(most_effort, queue().effort() - effort);
    // As in the daemon, an event that an effect raises comes after the effects that are due.
    for (const jobs::Effect& effect : effects)
        std::visit(Overloaded{[this](const jobs::News& item) { news.push_back(item); },
                              [](const jobs::Reply& reply) {
                                  reply.answer(reply.error ? &*reply.error : nullptr);
                              },
                              [this](const jobs::Tell& order) { obey(order.command); },
                              [this](const jobs::Send& order) {
                                  if (!keepers.contains(message::target_of(order.command)) &&
                                      order.refused)
                                      order.refused->push_back(
                                          {order.target, ErrorKind::NotFound, {}, "no keeper"});
                                  obey(order.command);
                              },
                              [this](const jobs::Inquire& order) {
                                  if (!keepers.contains(order.job))
                                      later([this, order] { raise(jobs::Over{order.job}); });
                              },
                              [this](const jobs::AwaitClient& order) {
                                  later([this, order] { raise(jobs::ClientBack{order.job}); });
                              },
                              [](const jobs::Decline&) {}, [](const jobs::Notice&) {},
                              [](const jobs::Planned&) {},
                              [this](const auto& order) { perform(order); }},
                   effect);
}

void World::perform(const jobs::Save& save) {
    for (const Entry& row : save.rows)
        unwritten_[row.id] = encode(row);
    for (const Id& job : save.removed)
        unwritten_[job].clear();
    if (save.reservations)
        unwritten_reservations_ = save.reservations;
    if (!std::exchange(unwritten_serial_, save.serial))
        later([this] { commit(); });
}

/// A commit that fails is tried again at the next step.
void World::commit() {
    const int64_t serial = unwritten_serial_.value();
    if (disk_is_full) {
        later([this] { commit(); });
        return raise(jobs::Saved{serial, Error(ErrorKind::Failed, "the disk is full")});
    }
    unwritten_serial_.reset();
    reservations_on_disk =
        std::exchange(unwritten_reservations_, {}).value_or(reservations_on_disk);
    for (auto& [job, row] : std::exchange(unwritten_, {})) {
        bytes_written += std::ssize(row);
        if (row.empty())
            disk.erase(job);
        else
            disk[job] = std::move(row);
    }
    raise(jobs::Saved{serial});
}

void World::perform(const jobs::Load& order) {
    const Entry& entry = *queue().find(order.job);
    if (on_claim && entry.stage() == life::Stage::Claimed)
        on_claim(entry);
    later([this, job = order.job, uid = entry.uid] {
        if (names.contains(uid))
            return raise(jobs::Loaded{job, names.at(uid), {}});
        barred_.insert(uid);
        raise(jobs::NotLoaded{job});
    });
}

void World::take_resources(const Id& job, const Grant& grant) {
    for (const auto& [other, status] : keepers)
        EXPECT_FALSE(status.grant && status.grant->held.meets(grant.held) &&
                     status.grant->precedence == grant.precedence)
            << "a CPU is given twice";
    Status& status = keepers.at(job);
    status.grant = grant;
    status.progress.phase = Phase::Running;
    status.progress.start = now.wall;
    status.progress.stopwatch.started = now.monotonic;
    EXPECT_TRUE(begun.emplace(status.record.label(), status.record.restarts).second)
        << status.record.title() << " runs twice";
}

void World::perform(const jobs::Launch& order) {
    const Entry& entry = *queue().find(order.job);
    EXPECT_FALSE(keepers.contains(order.job));
    if (entry.stored()) {
        const auto row = from_value<Entry>(parse_cbor(disk.at(order.job)));
        EXPECT_EQ(row.stage(), order.grant ? life::Stage::Claimed : life::Stage::Joining);
        EXPECT_EQ(row.restarts, entry.restarts);
    }
    if (launches_fail && entry.stored())
        return later([this, job = order.job] {
            raise(jobs::LaunchFailed{job, "its disk is full"});
            raise(jobs::Over{job});
        });
    Status& status = keepers[order.job];
    status.record = describe(entry);
    status.resources = entry.demand->resources;
    status.progress.yielding.emplace();
    if (order.grant)
        take_resources(order.job, *order.grant);
    report(order.job);
}

void World::perform(const jobs::Admit& order) {
    if (keepers.contains(order.job))
        take_resources(order.job, *order.grant);
    report(order.job);
}

void World::report(const Id& job) {
    later([this, job] {
        if (unanswered_.erase(job) > 0)
            raise(jobs::NodeChanged{});
        if (keepers.contains(job))
            raise(jobs::Kept{keepers.at(job)});
    });
}

void World::obey(const message::Command& command) {
    const auto keeper = keepers.find(message::target_of(command));
    if (keeper == keepers.end())
        return;
    Status& status = keeper->second;
    if (const auto* update = std::get_if<message::Update>(&command)) {
        update->apply(status.record);
    } else if (const auto* order = std::get_if<message::Suspend>(&command); order && status.grant) {
        status.progress.phase = order->suspended ? Phase::Suspended : Phase::Running;
        status.progress.suspender = order->suspended ? order->by : std::nullopt;
        report(status.id());
    } else if (const auto* aside = std::get_if<message::StandAside>(&command)) {
        status.progress.yielding->serial = aside->serial;
        status.progress.yielding->frozen = aside->frozen;
        status.progress.phase = aside->frozen ? Phase::Suspended : Phase::Running;
        report(status.id());
    } else if (std::holds_alternative<message::Cancel>(command) ||
               std::holds_alternative<message::End>(command)) {
        orders_.push_back(command);
    }
}

void World::perform(const jobs::FindRecord& order) {
    if (keepers.contains(order.job))
        return;
    const auto last =
        history.contains(order.job) ? std::optional(last_record(order.job)) : std::nullopt;
    later([this, job = order.job, last] { raise(jobs::Recorded{job, last}); });
}

void World::perform(const jobs::Clear& order) {
    EXPECT_FALSE(keepers.contains(order.job));
    later([this, order] { raise(jobs::Cleared{order.job}); });
}

void World::perform(const jobs::WriteRecord& order) {
    EXPECT_FALSE(keepers.contains(order.job));
    later([this, order] {
        const Entry& entry = *queue().find(order.job);
        const Record record = closing_record(
            entry, describe(entry), [](uid_t) { return "user"; }, now.wall);
        EXPECT_FALSE(begun.contains({record.label(), record.restarts})) << "a run has two records";
        history[order.job].emplace(record.restarts, record);
        later([this, record] { raise(jobs::Filed{record}); });
    });
}

void World::restart() {
    pending_.clear();
    unwritten_.clear();
    unwritten_reservations_.reset();
    unwritten_serial_.reset();
    barred_.clear();
    core_ = std::make_unique<jobs::Jobs>(static_cast<jobs::NodeFacts&>(*this));
    const int64_t effort = most_effort; // Nobody waits for a daemon that is starting.
    for (const auto& [job, row] : disk)
        raise(jobs::Restored{from_value<Entry>(parse_cbor(row))});
    for (const auto& [job, status] : keepers) {
        raise(jobs::Ran{job, status.record.restarts, status.record.element()});
        unanswered_.insert(job);
        report(job);
    }
    for (auto each = history.rbegin(); each != history.rend(); ++each) {
        const Record& last = last_record(each->first);
        if (queue().find(last.array_job.value_or(last.id)))
            raise(jobs::Ran{last.id, last.restarts, last.element(),
                            last.array ? std::make_shared<Record>(last) : nullptr});
    }
    raise(jobs::Resume{{}, reservations_on_disk});
    most_effort = effort;
}

bool World::step() {
    enum class Due { Answer, Keeper, Work, Pass };
    std::vector<Due> due;
    if (!pending_.empty())
        due.insert(due.end(), 8, Due::Answer);
    if (!orders_.empty())
        due.push_back(Due::Keeper);
    if (core_->next_work() <= now.wall)
        due.insert(due.end(), 2, Due::Work);
    if (core_->next_pass() <= now.wall)
        due.push_back(Due::Pass);
    if (due.empty())
        return false;
    switch (due[random() % due.size()]) {
    case Due::Answer: {
        std::swap(pending_[random() % pending_.size()], pending_.back());
        const std::function<void()> work = std::move(pending_.back());
        pending_.pop_back();
        work();
        break;
    }
    case Due::Keeper: {
        const message::Command command = orders_.front();
        const auto* end = std::get_if<message::End>(&command);
        finish(message::target_of(command),
               end ? end->cause : Cause{State::Cancelled, "cancelled"});
        break;
    }
    case Due::Work:
        raise(jobs::Work{});
        break;
    case Due::Pass:
        raise(jobs::Schedule{});
    }
    return true;
}

void World::settle() {
    for (int steps = 0; step(); ++steps)
        ASSERT_LT(steps, 5'000'000) << "it never comes to rest";
}

std::string World::standing(const std::string& text) {
    const Id id = job_of(text);
    const Entry* entry = queue().find(id.job());
    if (!entry || (id.is_command() && !entry->array->waiting.has(id.command_number())))
        return "gone";
    if (is_launched(entry->stage()))
        return name_of(keepers.at(id).progress.phase);
    return name_of(
        core_
            ->reason_of(*entry, id.is_command() ? std::optional(id.command_number()) : std::nullopt,
                        now)
            .kind);
}

std::string World::running() const {
    std::vector<std::string> labels;
    for (const auto& [job, status] : keepers)
        if (status.grant)
            labels.push_back(status.record.label());
    return join(labels, " ");
}

} // namespace corral
