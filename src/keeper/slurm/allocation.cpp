#include "keeper/slurm/allocation.h"

#include "base/random.h"
#include "cgroup/cgroup.h"
#include "job/events.h"
#include "spool/slurm_notes.h"
#include "spool/slurmd.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

namespace corral {
namespace {

/// A job that is over by then costs slurmctld one question instead of two.
constexpr Usec introduction_delay = 500ms;
/// The nodes of a job spread their questions, so that slurmctld gets 500 a second.
constexpr Usec spread_per_node = 2ms;
constexpr Usec widest_spread = 30s;
constexpr Usec longest_pause = 10min;
/// They take about four minutes. By default, slurmctld forgets a job after five.
constexpr int most_failures = 8;

/// By this file, corral-stop-jobs knows a job whose processes are Slurm's.
std::string sign_of(const Id& job) {
    return job.unit();
}

int weight_of(const Record& step) {
    return step.slurm_step_id == "batch" ? 2 : step.slurm_step_id == "extern" ? 0 : 1;
}

} // namespace

SlurmAllocation::SlurmAllocation(EventLoop& loop, Reaper& reaper, const Paths& paths, Status& job,
                                 const message::AddStep& first, const std::string& slice,
                                 Charging charging, Handlers handlers)
    : loop_(loop), paths_(paths), job_(job), slice_(slice), charging_(charging),
      handlers_(std::move(handlers)),
      life_(Stage::Idle, [this](Action action, const Cause& cause) { perform(action, cause); }),
      facts_(job), figures_(job),
      controller_(loop, reaper, paths, first.slurm.value_or(slurm::Registration())),
      energy_(loop, paths, job.record, slice),
      socket_path_(Directory::create(slurm::socket_folder(paths), 0700)
                       .path_of(job.record.slurm_job_id.value())),
      listener_(listen_at(socket_path_)),
      listening_(loop.on_io(listener_.get(), EPOLLIN, [this] { accept_epilog(); })) {
    if (const auto node = controller_.known_node())
        facts_.take_node(*node);
    Directory(slurm::socket_folder(paths)).open(sign_of(job.id()), O_WRONLY | O_CREAT);
}

SlurmAllocation::~SlurmAllocation() {
    unlink((slurm::socket_folder(paths_) + "/" + sign_of(job_.id())).c_str());
}

void SlurmAllocation::describe(message::AddStep& step) {
    if (!step.slurm)
        return;
    facts_.take_step(*step.slurm, step.status);
    step.status.record.join_slurm_job(job_.record);
}

void SlurmAllocation::on_step_added(const Record& step) {
    ++steps_;
    figures_.begin_step(step);
    life_.raise(Event::StepAdded);
    spread_news();
}

void SlurmAllocation::on_step_metered(const Record& step, energy::Opening opening, Fd slurm) {
    holds_tasks_ = opening.cgroup.starts_with(slice_);
    energy_.add_step(step, std::move(opening), std::move(slurm));
    job_.progress.parts = energy_.parts();
    handlers_.changed();
}

/// Slurm removes its own cgroup of the job with the last step.
std::optional<Usage> SlurmAllocation::read_shared_usage() const {
    const std::vector<std::string>& parts = energy_.parts();
    if (parts.empty() && !holds_tasks_)
        return std::nullopt;
    const auto above = Cgroup::open(holds_tasks_ ? slice_ : parts.front() + "/../..");
    return above ? std::optional(read_usage(*above)) : std::nullopt;
}

void SlurmAllocation::on_step_end(const Record& step) {
    energy_.end_step(step);
    figures_.end_step(step, read_shared_usage());
    job_.progress.parts = energy_.parts();
    if (step.start)
        first_start_ = std::min(*step.start, first_start_.value_or(*step.start));
    last_end_ = std::max(last_end_, step.end.value_or(0us));
    end_is_near_ = end_is_near_ || weight_of(step) != 1;
    if (!telling_step_ || weight_of(step) >= weight_of(*telling_step_)) {
        telling_step_ = step;
        telling_step_->tasks.clear();
    }
    handlers_.changed();
    if (--steps_ > 0)
        return;
    life_.raise(Event::StepsGone);
}

void SlurmAllocation::spread_news() {
    energy_.follow(job_, facts_.holds_whole_node(),
                   charging_ == Charging::Held ? facts_.share_of_node() : std::nullopt);
    handlers_.changed();
}

void SlurmAllocation::accept_epilog() {
    const auto received = [this](const Message& message) {
        const auto over = message.as<slurm::JobOver>();
        if (!over)
            return;
        if (!over->nodes.empty())
            job_.record.slurm.nodes = over->nodes;
        life_.raise(Event::Epilog);
    };
    if (Fd socket = accept_from(listener_.get()))
        epilog_.emplace(loop_, std::move(socket), received, [] {});
}

void SlurmAllocation::on_answer(const slurm::Answer* answer, const std::string& failure) {
    if (!answer)
        return ++failures_ < most_failures ? life_.raise(Event::NoAnswer) : give_up(failure);
    if (answer->state.empty())
        return give_up("slurmctld no longer knows the job");
    if (answer->node)
        facts_.take_node(*answer->node);
    const std::optional<Cause> verdict = facts_.take_answer(*answer);
    note_missed_start(*answer);
    spread_news();
    if (verdict) {
        if (life_.stage() == Stage::Idle)
            note_missed_epilog();
        if (life_.stage() == Stage::Idle && job_.record.slurm.state != "REQUEUED")
            last_end_ = std::clamp(answer->end, last_end_, std::max(last_end_, wall_now()));
        return life_.raise(Event::HasEnded, *verdict);
    }
    if (life_.stage() != Stage::Judging)
        failures_ = 0;
    else if (++failures_ >= most_failures)
        return give_up("Slurm's job goes on without this node");
    life_.raise(Event::GoesOn);
}

/// Of a job that was running when the plugin was first named in plugstack.conf.
void SlurmAllocation::note_missed_start(const slurm::Answer& answer) {
    if (figures_.has_seen("batch") || job_.record.slurm.state == "REQUEUED")
        return;
    // The extern step comes before the script, which may be on its way or never start.
    const bool missed_script = answer.batch_host == controller_.node();
    if (figures_.has_seen("extern") || (!missed_script && figures_.has_seen("0")))
        return;
    const std::optional<SlurmdFacts> slurmd = SlurmdFacts::load(paths_);
    if (missed_script || (slurmd && answer.start + 1s < slurmd->first_step))
        job_.record.unmeasured = "it began before corral was watching";
}

void SlurmAllocation::note_missed_epilog() const {
    if (slurmd_has_loaded("spank-corral.so").value_or(true))
        return;
    event::about(job_.record, event::fault,
                 format("slurmd has not loaded spank-corral.so, so it did not tell corral of the "
                        "end of {} (run \"systemctl restart slurmd\")",
                        job_.record.title()))
        .send();
    SlurmNotes(paths_).add(SlurmNotes::Kind::MissedEpilog);
}

void SlurmAllocation::give_up(const std::string& failure) {
    if (steps_ > 0 || !telling_step_)
        return;
    const Record& step = *telling_step_;
    const std::string reason =
        format("Slurm did not say how it ended, so this is how its step {} did ({})",
               step.slurm_step_id.value_or(""), failure);
    event::about(job_.record, event::fault, job_.record.title() + ": " + reason).send();
    SlurmNotes(paths_).add(SlurmNotes::Kind::SilentController);
    life_.raise(Event::GaveUp, {step.state, reason, {}, step.outcome});
}

void SlurmAllocation::perform(Action action, const Cause& cause) {
    switch (action) {
    case Action::PlanIntroduction:
        if (facts_.is_introduced())
            return question_.reset();
        return plan_question(introduction_delay);
    case Action::PlanIdleQuestion:
        failures_ = 0;
        return plan_question(idle_delay());
    case Action::PlanLastQuestion:
        failures_ = 0;
        controller_.withdraw_question(); // Its answer may be from before the end.
        return plan_question(0us);
    case Action::PlanRepetition:
        return plan_question(std::clamp<Usec>(delay_ * 2, 2s, longest_pause));
    case Action::Ask:
        return controller_.ask([this](const slurm::Answer* answer, const std::string& failure) {
            on_answer(answer, failure);
        });
    case Action::TakeNoMoreSteps:
        return take_no_more_steps();
    case Action::StopClock:
        return stop_clock();
    case Action::Finish:
        question_.reset();
        controller_.withdraw_question();
        cause_ = cause;
        // From the loop, since the job keeper may be in the middle of a step's end.
        question_ = loop_.soon([this] { handlers_.over(cause_); });
        return;
    }
}

void SlurmAllocation::plan_question(Usec delay) {
    delay_ = delay;
    const Usec spread = std::min<Usec>(
        spread_per_node * std::max(job_.record.slurm.node_count.value_or(1), 1), widest_spread);
    delay += Usec(random_number() % static_cast<uint64_t>(spread.count()));
    question_ = loop_.after(delay, [this] { life_.raise(Event::Due); });
}

/// Where the epilog works, a question is only a safety net.
Usec SlurmAllocation::idle_delay() const {
    const bool may_have_missed_it = last_end_ < listening_since_;
    if (may_have_missed_it || SlurmNotes(paths_).count(SlurmNotes::Kind::Epilog).total == 0)
        return 1s;
    return end_is_near_ ? 15s : 1min;
}

void SlurmAllocation::take_no_more_steps() {
    listening_.reset();
    listener_.reset();
    unlink(socket_path_.c_str());
    handlers_.closing();
}

void SlurmAllocation::stop_clock() {
    // A job that was found to have ended did so at the time that Slurm gave.
    if (life_.stage() == Stage::Judging || steps_ > 0)
        last_end_ = wall_now();
    job_.record.energy = energy_.close();
}

Record SlurmAllocation::record() const {
    Record record = job_.record_now();
    record.take_cause(cause_);
    if (cause_.reason.empty())
        record.reason.reset();
    if (SlurmNotes(paths_).take_missed(*record.slurm_job_id) && !record.unmeasured)
        record.unmeasured = "one of its steps ran without a keeper";
    figures_.finish(record);
    record.start = first_start_ ? first_start_ : record.start;
    record.end = std::max(last_end_, record.start.value_or(record.submitted));
    if (!record.start)
        return record;
    const Usec span = *record.end - *record.start;
    record.suspended = facts_.suspended_by(*record.end);
    if (record.suspended)
        record.suspended = std::clamp(*record.suspended, 0us, span);
    record.elapsed = span - record.suspended.value_or(0us);
    return record;
}

} // namespace corral
