#include "corrald/controls.h"

#include "corrald/actions.h"
#include "corrald/calls/readings.h"
#include "corrald/revivals.h"

#include <algorithm>
#include <csignal>

namespace corral {
namespace {

/// One command on its way through its checks, which may each wait for polkit or a lookup.
class Checks : public std::enable_shared_from_this<Checks> {
public:
    Checks(Node& node, bus::Call call, jobs::Control control, ControlReply reply)
        : node_(node), call_(std::move(call)), control_(std::move(control)),
          reply_(std::move(reply)) {}

    void begin();

private:
    /// A polkit action, and the targets that need it.
    struct Need {
        bus::Action action;
        std::vector<size_t> targets;
        bool jobs::Control::*grants = nullptr;
    };
    using Step = void (Checks::*)();
    EventLoop::Callback then(Step step);
    void find_owners();
    void look_up_owners();
    void list_needs();
    void list_needs_of_update();
    /// With the targets that have each.
    using Demands = std::map<SharedDemand, std::vector<size_t>>;
    void need_right_to_run(const Demands& demands);
    void ask_next();
    void carry_out();
    void refuse(size_t target, const Error& error);
    const bus::Action& right_over_others() const;

    Node& node_;
    bus::Call call_;
    jobs::Control control_;
    ControlReply reply_;
    /// Of each target; nothing once it is refused.
    std::vector<std::optional<uid_t>> owners_;
    std::map<size_t, jobs::Revival> revivals_;
    int early_looks_ = 0;
    Watch next_look_;
    std::set<uid_t> to_look_up_;
    std::deque<Need> needs_;
};

EventLoop::Callback Checks::then(Step step) {
    return [self = shared_from_this(), step] { self->call_.attempt([&] { (*self.*step)(); }); };
}

void Checks::refuse(size_t target, const Error& error) {
    owners_[target].reset();
    control_.refused->push_back(
        {control_.targets[target], error.kind(), error.code(), error.what()});
}

void Checks::begin() {
    if (!control_.requeue.ended)
        return find_owners();
    next_look_.reset();
    find_revivals(
        node_, control_.targets,
        [this, self = shared_from_this()](Revivals found, const std::exception_ptr& failure) {
            complete(call_, failure, [&] {
                revivals_ = std::move(found.found);
                if (found.too_early && ++early_looks_ < 8)
                    next_look_ = node_.services().loop.after(10ms * (1 << early_looks_),
                                                             then(&Checks::begin));
                else
                    find_owners();
            });
        });
}

void Checks::find_owners() {
    for (const Target& target : control_.targets) {
        if (const auto revival = revivals_.find(owners_.size()); revival != revivals_.end()) {
            to_look_up_.insert(*owners_.emplace_back(revival->second.origin.uid));
        } else if (const auto owner = owners_.emplace_back(node_.find_owner(target.id))) {
            if (control_.verb == Verb::Update)
                to_look_up_.insert(*owner);
        } else if (control_.requeue.ended) {
            refuse(owners_.size() - 1,
                   {ErrorKind::NotFound, ErrorCode::NoSuchJob,
                    format("{} is no batch job that runs, or whose environment is still kept "
                           "(KeepEnvironmentSec=)",
                           target.title())});
        } else {
            refuse(owners_.size() - 1, node_.running().why_absent(target.id));
        }
    }
    node_.intake().verify(Dependency::parse(control_.changes.dependency.value_or("")),
                          [call = call_, go_on = then(&Checks::look_up_owners)](
                              const Error* error) { error ? call.fail(*error) : go_on(); });
}

void Checks::look_up_owners() {
    if (to_look_up_.empty())
        return list_needs();
    node_.users().with_limits(to_look_up_.extract(to_look_up_.begin()).value(),
                              then(&Checks::look_up_owners));
}

const bus::Action& Checks::right_over_others() const {
    if (control_.verb == Verb::Update && changes_only_limits(control_.changes))
        return action::change_limits;
    return control_.verb == Verb::Cancel ? action::cancel_jobs : action::manage_jobs;
}

void Checks::list_needs() {
    Need others{right_over_others(), {}, &jobs::Control::as_admin};
    for (size_t target = 0; target < owners_.size(); ++target)
        if (owners_[target] && (owners_[target] != call_.uid() || control_.changes.preempt))
            others.targets.push_back(target);
    // These go further for an administrator, even on their own jobs.
    const Verb verb = control_.verb;
    if (!others.targets.empty() || verb == Verb::Release || verb == Verb::Suspend ||
        verb == Verb::Resume || control_.changes.time_limit || control_.changes.first ||
        control_.changes.preempt)
        needs_.push_back(std::move(others));
    if (verb == Verb::Update)
        list_needs_of_update();
    Demands returning;
    for (const auto& [target, revival] : revivals_)
        if (revival.origin.uid == call_.uid())
            returning[revival.origin.demand].push_back(target);
    need_right_to_run(returning);
    ask_next();
}

void Checks::list_needs_of_update() {
    const Changes& changes = control_.changes;
    const Queue& queue = node_.queue();
    const Usec asked = changes.time_limit == 0us ? Usec::max() : changes.time_limit.value_or(0us);
    Need beyond_limit{action::exceed_time, {}, &jobs::Control::lifts_time};
    // Or else a user could submit what polkit allows, and then make it anything.
    Demands growing;
    const auto look_at = [&](const Entry& job, size_t target) {
        if (changes_resources(changes) || asked > job.demand->time_limit.value_or(Usec::max()))
            if (auto& targets = growing[job.demand]; targets.empty() || targets.back() != target)
                targets.push_back(target);
    };
    for (size_t target = 0; target < owners_.size(); ++target) {
        const Id& id = control_.targets[target].id;
        if (!owners_[target] || id.step_number() > 0)
            continue;
        const UserLimits* limits = node_.users().limits_of(*owners_[target]);
        const Entry* job = queue.find(queue.resolve(id).job());
        const Labels& moved = changes.amendments.labels;
        const Partition& partition = node_.config().partition_of(
            moved.qos && node_.config().find_partition(*moved.qos)
                ? *moved.qos
                : moved.partition.value_or(job ? job->demand->partition : ""));
        if (asked > (limits ? JobLimits(*limits, partition).max_time.value_or(Usec::max()) : 0us)) {
            beyond_limit.targets.push_back(target);
        } else if (job && owners_[target] == call_.uid()) {
            look_at(*job, target);
            if (job->array && !id.is_command())
                for (const auto& [index, element] : job->array->elements)
                    look_at(*queue.find(element), target);
        }
    }
    if (!beyond_limit.targets.empty())
        needs_.push_back(std::move(beyond_limit));
    need_right_to_run(growing);
}

void Checks::need_right_to_run(const Demands& demands) {
    std::map<std::map<std::string, std::string>, size_t> asked_already;
    for (const auto& [demand, targets] : demands) {
        bus::Action run =
            action::run(call_.uid(), changed_demand(*demand, control_.changes, false), node_);
        const auto [place, is_new] = asked_already.emplace(run.details, needs_.size());
        if (is_new)
            needs_.push_back({std::move(run), {}});
        std::ranges::copy(targets, std::back_inserter(needs_[place->second].targets));
    }
}

void Checks::ask_next() {
    if (needs_.empty())
        return carry_out();
    const bool may_prompt = !needs_.front().targets.empty();
    call_.decide(needs_.front().action, may_prompt,
                 [self = shared_from_this()](const Error* denial) {
                     const Need need = std::move(self->needs_.front());
                     self->needs_.pop_front();
                     if (!denial && need.grants)
                         self->control_.*need.grants = true;
                     for (const size_t target : need.targets)
                         if (denial && self->owners_[target])
                             self->refuse(target, *denial);
                     self->ask_next();
                 });
}

void Checks::carry_out() {
    std::vector<Target> allowed;
    // A waiting job that is cancelled is listed until its record is written, so that goes first.
    std::set<uid_t> losing_jobs;
    for (size_t target = 0; target < owners_.size(); ++target) {
        if (!owners_[target])
            continue;
        if (control_.verb == Verb::Cancel)
            losing_jobs.insert(*owners_[target]);
        Target& named = control_.targets[target];
        const auto revival = revivals_.find(target);
        // Other elements of an array may be running.
        if (revival == revivals_.end() || (!named.id.is_command() && node_.queue().find(named.id)))
            allowed.push_back(named);
        if (revival != revivals_.end())
            control_.revivals.emplace_back(std::move(revival->second)).target = std::move(named);
    }
    control_.targets = std::move(allowed);
    control_.answer = [&records = node_.records(), losing_jobs, call = call_, reply = reply_,
                       refused = control_.refused](const Error* error) {
        call.attempt([&] {
            if (error)
                fail(error->kind(), "that is done, but a restart of the daemon could undo it: {}",
                     error->what());
            records.when_written(losing_jobs, [=] { call.attempt([&] { reply(*refused); }); });
        });
    };
    node_.core().raise(std::move(control_));
}

} // namespace

void control(Node& node, const bus::Call& call, Verb verb, std::vector<Target> targets,
             const Value& options, ControlReply reply) {
    jobs::Control control{verb, std::move(targets), call.uid()};
    if (verb == Verb::Update) {
        control.changes = from_options<Changes>(options);
        validate(control.changes);
        fit_to_node(control.changes.amendments.labels, node.config());
    } else if (verb == Verb::Signal) {
        control.signal = from_options<SignalOptions>(options);
        if (control.signal.number < 1 || control.signal.number > SIGRTMAX)
            fail_invalid("{} is not a signal", control.signal.number);
    } else if (verb == Verb::Requeue || verb == Verb::RequeueHeld) {
        if (!options.is_null())
            control.requeue = from_options<RequeueOptions>(options);
        validate_time_limit(control.requeue.delay);
    } else if (!options.is_null() && !options.object().empty()) {
        fail_invalid("{} takes no options", name_of(verb));
    }
    std::make_shared<Checks>(node, call, std::move(control), std::move(reply))->begin();
}

} // namespace corral
