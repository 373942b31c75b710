#include "scheduler/step_admission.h"

#include "base/error_code.h"
#include "base/text.h"
#include "scheduler/cpu_choice.h"

#include <algorithm>

namespace corral {

Resources step_resources(const Resources& job, const Request& step) {
    Resources asked = step.resources;
    if (asked.allocate) {
        Resources command;
        command.allocate = true;
        return command;
    }
    if (!step.job || !job.allocate)
        return asked;
    if (!asked.ntasks && !step.streams.pty && job.ntasks)
        asked.ntasks = asked.cpus_per_task && !(job.overcommit && job.least_cpus)
                           ? std::clamp(job.cpu_count() / *asked.cpus_per_task, 1, *job.ntasks)
                           : *job.ntasks;
    if (!asked.cpus_per_task && asked.task_count() <= job.task_count())
        asked.cpus_per_task = job.cpus_per_task;
    asked.overcommit = asked.overcommit || job.overcommit;
    return asked;
}

StepAdmission::StepAdmission(const Topology& topology, const Grant& job)
    : topology_(topology), job_(job), cards_(distinct(job.gpus)) {
    if (job.gpu_memory)
        for (Gpu& card : cards_)
            card.shareable = *job.gpu_memory * std::ranges::count(job.gpus, card);
}

void StepAdmission::hold(const Status& step, const Grant& grant) {
    if (grant.held.empty() && !grant.holds_gpus && !step.resources.parent)
        return;
    Holding& holding = holdings_[step.id()] = {step.resources.parent, grant.held, {}};
    if (grant.holds_gpus) {
        holding.gpus.gpus = grant.gpus;
        holding.gpus.gpu_memory = step.resources.gpu_memory;
    }
}

/// A step that asks for none has all of its job's, and keeps them from no other step.
bool StepAdmission::place_gpus(const Status& step, const GpuBook& book, Grant& grant) const {
    Resources asked = step.resources;
    // As with a job that came from another site, a type that is not there stands for any.
    if (gpus_of_type(cards_, asked.gpu_type).empty())
        asked.gpu_type.clear();
    grant.gpu_memory = asked.gpu_memory ? asked.gpu_memory : job_.gpu_memory;
    grant.holds_gpus = asked.gpus && !asked.overlap;
    if (!asked.gpus || step.id().is_leader()) {
        grant.gpus = step.id().is_leader() ? job_.gpus : gpus_of_type(job_.gpus, asked.gpu_type);
        return true;
    }
    grant.gpus = asked.gpu_memory ? book.choose({asked}).value_or(std::vector<Gpu>())
                                  : book.free(asked.gpu_type);
    if (std::ssize(grant.gpus) < asked.gpus)
        return false;
    grant.gpus.resize(static_cast<size_t>(*asked.gpus));
    return true;
}

Verdict StepAdmission::place(const Status& step, const std::map<Id, Holding>& holdings) const {
    const Resources& asked = step.resources;
    // A step that waited for what its own ancestors hold would wait for ever.
    std::set<Id> ancestors;
    for (auto id = asked.parent; id && holdings.contains(*id) && ancestors.insert(*id).second;)
        id = holdings.at(*id).parent;
    const CpuSet all = job_.cpus & topology_.cpus;
    CpuSet free = all;
    CpuSet idle = all;
    Grant grant;
    GpuBook gpus(cards_);
    for (const auto& [id, holding] : holdings) {
        idle = idle - holding.cpus;
        if (ancestors.contains(id) || asked.overlap)
            continue;
        free = free - holding.cpus;
        gpus.hold(holding.gpus);
    }
    if (!place_gpus(step, gpus, grant))
        return {{},
                asked.gpu_memory
                    ? format("{} of the job's GPU memory", *asked.gpu_memory * *asked.gpus)
                    : count_of(static_cast<size_t>(*asked.gpus), "GPU") + " of the job's"};

    const bool shares = asked.overcommit || asked.allocate || job_.held.empty();
    if (shares || step.id().is_leader()) {
        grant.cpus = usable_threads(topology_, asked, all);
        grant.held = shares ? CpuSet() : job_.held;
    } else if (asked.whole && free == all) {
        grant.cpus = usable_threads(topology_, asked, all);
        grant.held = asked.overlap ? CpuSet() : job_.held;
    } else if (asked.whole) {
        return {{}, "all of the job's CPUs (--exact would take only those that it asks for)"};
    } else if (const auto choice =
                   choose_cpus(topology_, asked, asked.cpu_count(), all, free, idle)) {
        grant.cpus = choice->cpus;
        grant.held = asked.overlap ? CpuSet() : choice->held;
    } else {
        return {{},
                format("{} of the job's ({} free; --overlap would share them)",
                       count_of(static_cast<size_t>(asked.cpu_count()), "CPU"), free.count())};
    }
    grant.charged_cpus = asked.allocate ? 0
                                        : std::max(grant.held.count(),
                                                   std::min(asked.cpu_count(), grant.cpus.count()));

    // A limit that grows is only on the job's slice.
    const std::optional<Bytes> inherited = job_.memory_grows() ? std::nullopt : job_.memory;
    grant.memory = step.id().is_leader() || asked.memory_grows
                       ? inherited
                       : memory_asked(asked, grant.charged_cpus, inherited);
    grant.memory = grant.memory ? grant.memory : inherited;
    grant.swap = asked.swap ? asked.swap : job_.swap;
    grant.pids = asked.pids ? asked.pids : job_.pids;

    BindingRequest binding = asked.binding();
    // Steps that share CPUs would all be dealt the same first few.
    if (shares && binding.cpu_bind.kind == CpuBind::Kind::Automatic)
        binding.cpu_bind.kind = CpuBind::Kind::None;
    grant.bindings = plan_binding(topology_, grant.cpus, binding);
    if (asked.sweep)
        grant.slots = std::exchange(grant.bindings, {{grant.cpus, {}}});
    return {grant};
}

Verdict StepAdmission::consider(const Status& step) {
    Resources asked = step.resources;
    const std::string job = step.id().job().title();
    asked.overcommit = asked.overcommit || job_.held.empty();
    require_cpus(topology_, asked, job_.cpus & topology_.cpus, job);
    if (!asked.gpu_memory && asked.gpus > std::ssize(cards_))
        fail(ErrorKind::LimitExceeded, ErrorCode::TooManyGpus,
             "--gpus {} is more than the {} of {}", *asked.gpus, cards_.size(), job);
    const std::optional<Grant> alone = place(step, {}).grant;
    if (!alone && asked.gpu_memory)
        fail(ErrorKind::LimitExceeded, ErrorCode::TooManyGpus,
             "the GPUs of {} have no room for {} of {}", job,
             count_of(static_cast<size_t>(*asked.gpus), "share"), *asked.gpu_memory);
    if (!alone)
        fail(ErrorKind::LimitExceeded, "{} has fewer than {} of the type {}", job,
             count_of(static_cast<size_t>(asked.gpus.value_or(0)), "GPU"), asked.gpu_type);
    const Grant& smallest = *alone;
    if (job_.memory && smallest.memory > job_.memory && !job_.memory_grows())
        fail(ErrorKind::LimitExceeded, ErrorCode::TooMuchMemory,
             "this needs {} of memory and {} has only {}", *smallest.memory, job, *job_.memory);
    if (smallest.pids > job_.pids && job_.pids)
        fail(ErrorKind::LimitExceeded, ErrorCode::TooManyPids,
             "--pids {} is more than the {} of {}", *smallest.pids, *job_.pids, job);

    // A step launched from one that holds CPUs goes ahead: the queue may be waiting for its parent.
    const auto parent = asked.parent ? holdings_.find(*asked.parent) : holdings_.end();
    const bool nested = parent != holdings_.end() && !parent->second.cpus.empty();
    if (waiting_ && !nested && (!smallest.held.empty() || smallest.holds_gpus))
        return {{}, "its turn, after " + waiting_->title()};

    Verdict verdict = place(step, holdings_);
    if (verdict.grant)
        hold(step, *verdict.grant);
    else if (!waiting_)
        waiting_ = step.id();
    return verdict;
}

} // namespace corral
