#include "manager_object.h"

#include "actions.h"
#include "base/text.h"
#include "corrald/view.h"

#include <algorithm>

namespace corral {
namespace {

constexpr size_t longest_drain_reason = 1024;
constexpr size_t most_waiting_for_idle = 256;

Drain describe_drain(const std::string& reason, Usec since) {
    if (trim(reason).empty() || reason.size() > longest_drain_reason)
        fail_invalid("give a reason for draining, of at most {} bytes", longest_drain_reason);
    return {.reason = reason, .since = since};
}

/// A JSON array of objects, as aa{sv}. This is done on the event loop, and so has a low limit.
bus::Message& append_rows(bus::Message& reply, const std::string& json) {
    constexpr size_t most_converted = 2 << 20;
    if (json.size() > most_converted)
        fail(ErrorKind::LimitExceeded,
             "there is too much to list at once; ask with \"after\" and \"limit\"");
    const Value rows = parse_json(json);
    reply.open('a', "a{sv}");
    for (const Value& row : rows.array())
        reply.append_options(row, bus::Message::Strings::AsText);
    return reply.close();
}

} // namespace

ManagerObject::ManagerObject(EventLoop& loop, Mode mode, bus::Service& service, bus::Gate& gate,
                             systemd::Manager& systemd, systemd::Lifecycle& lifecycle)
    : AdaptorInterfaces(service.objects(), sdbus::ObjectPath(manager_path)), service_(service),
      gate_(gate), lifecycle_(lifecycle), node_(loop, mode, systemd, *this), calls_(loop, node_),
      figures_(node_, mode), objects_({service, gate, calls_, figures_}, node_.queue()) {
    registerAdaptor();
}

ManagerObject::~ManagerObject() {
    unregisterAdaptor();
}

void ManagerObject::changed(const Status& status) {
    node_.users().name_of(status.record.uid);
    node_.mailer().on_changed(status);
    if (!objects_.publish(status))
        return;
    emitStateChanged(status.id().text(), name_of(status.progress.phase));
    calls_.on_changed(status.id());
}

void ManagerObject::ended(const Id& id, State state) {
    calls_.on_ended(id);
    if (!objects_.withdraw(id))
        return;
    emitStateChanged(id.text(), name_of(state));
    steps_ended_[state] += id.is_step() ? 1 : 0;
}

void ManagerObject::queued(const Entry& entry) {
    node_.users().name_of(entry.uid); // So that it is known by the first listing.
    node_.mailer().on_queued(entry);
    objects_.offer_waiting(entry);
    if (node_.recovering())
        return;
    calls_.on_changed(entry.id);
    emitStateChanged(entry.id.text(), name_of(Phase::Pending));
    if (entry.kind != Entry::Kind::Batch)
        emitStateChanged(entry.id.step(0).text(), name_of(Phase::Pending));
}

void ManagerObject::left_queue(const Entry& entry, const Record* closed) {
    calls_.on_ended(entry.id);
    objects_.withdraw(entry.id.step(0));
    objects_.withdraw(entry.id);
    if (closed && !entry.array) {
        emitStateChanged(entry.id.step(0).text(), name_of(closed->state));
        ++steps_ended_[closed->state];
    }
    if (closed)
        emitStateChanged(entry.id.text(), name_of(closed->state));
}

void ManagerObject::node_changed() {
    lifecycle_.set_status(summarize(node_));
    if (std::exchange(announced_drain_, DrainReason()) != DrainReason())
        service_.announce_changes(manager_path, Manager_adaptor::INTERFACE_NAME,
                                  {"Drained", "DrainReason"});
    if (!node_.idle())
        return;
    calls_.on_idle();
    for (const JobCalls::Done& call : std::exchange(waiting_for_idle_, {}))
        call.attempt([&] { call.reply(); });
}

void ManagerObject::start(const bus::Call& call, Submission submission, bool has_client,
                          Launched reply) {
    auto [ours, theirs] = has_client ? make_socket_pair() : std::pair<Fd, Fd>();
    const auto client = std::make_shared<Fd>(std::move(theirs));
    node_.submit(std::move(submission), std::move(ours), [=](const Id& id, const Error* error) {
        if (error)
            call.fail(*error);
        else
            call.attempt([&] { reply(id, *client); });
    });
}

void ManagerObject::submit(const bus::Call& call, Submission given, bool has_client,
                           Launched reply) {
    node_.inherit(given, call.pid());
    const auto submission = std::make_shared<Submission>(std::move(given));
    const auto go = [=, this] { start(call, std::move(*submission), has_client, reply); };
    const auto job = submission->request.job;
    if (!job) {
        if (!submission->batch)
            node_.running().expect(call.uid());
        require_run(call, submission, go);
    } else if (node_.owner(*job) == call.uid()) {
        go();
    } else {
        call.require(action::enter_jobs, [=, this] { require_run(call, submission, go); });
    }
}

void ManagerObject::require_run(const bus::Call& call, std::shared_ptr<const Submission> asked,
                                std::function<void()> then) {
    node_.users().with_limits(call.uid(), [=, this] {
        call.attempt([&] {
            const UserLimits* limits = node_.users().limits_of(call.uid());
            const Demand demand = demand_of(*asked, limits ? *limits : node_.config().limits);
            call.require(action::run(call.uid(), demand, node_), then);
        });
    });
}

void ManagerObject::Run(Result<std::string, sdbus::ObjectPath>&& result, std::vector<std::string>,
                        bus::Options) {
    gate_.accept(std::move(result), [this](const auto& call) {
        submit(call, read_launch(call.uid(), call.argument(0), call.argument(1), false), false,
               [call](const Id& id, const Fd&) {
                   call.reply(id.text(), sdbus::ObjectPath(object_path(id)));
               });
    });
}

void ManagerObject::Launch(Result<std::string, sdbus::UnixFd>&& result,
                           std::vector<std::vector<uint8_t>>, bus::Options) {
    gate_.accept(std::move(result), [this](const auto& call) {
        submit(call, read_launch(call.uid(), call.argument(0), call.argument(1), true), true,
               [call](const Id& id, const Fd& socket) {
                   call.reply(id.text(), sdbus::UnixFd(socket.get()));
               });
    });
}

void ManagerObject::Submit(Result<std::string>&& result, bus::Options) {
    gate_.accept(std::move(result), [this](const auto& call) {
        submit(call, read_batch(call.uid(), call.argument(0)), false,
               [call](const Id& id, const Fd&) { call.reply(id.job().text()); });
    });
}

void ManagerObject::Forecast(Result<std::string, uint64_t>&& result, bus::Options) {
    gate_.accept(std::move(result), [this](const auto& call) {
        const auto reply = [call](const Id& id, std::optional<Usec> start, const Error* error) {
            error ? call.fail(*error)
                  : call.reply(id.text(), static_cast<uint64_t>(start.value_or(0us).count()));
        };
        const auto asked =
            std::make_shared<Submission>(read_forecast(call.uid(), call.argument(0)));
        require_run(call, asked, [=, this] { node_.intake().forecast(*asked, reply); });
    });
}

void ManagerObject::RegisterSlurmStep(Result<std::string, sdbus::UnixFd>&& result,
                                      std::vector<std::vector<uint8_t>>, bus::Options) {
    gate_.accept(std::move(result), [this](const auto& call) {
        // The keeper will kill what the caller names, so no polkit action grants this.
        if (call.uid() != 0)
            fail(ErrorKind::AccessDenied, "only root may register a step of Slurm's");
        start(call, read_slurms(call.argument(0), call.argument(1)), true,
              [call](const Id& id, const Fd& socket) {
                  call.reply(id.text(), sdbus::UnixFd(socket.get()));
              });
    });
}

void ManagerObject::List(Result<std::string>&& result, bus::Options) {
    gate_.accept(std::move(result), [this](const auto& call) {
        calls_.list(call, call.argument(0), [call](const std::string& json) { call.reply(json); });
    });
}

void ManagerObject::ListJobs(Result<Rows>&& result, bus::Options) {
    gate_.accept(std::move(result), [this](const auto& call) {
        calls_.list(call, call.argument(0), [call](const std::string& json) {
            call.reply_with([&](bus::Message& reply) { append_rows(reply, json); });
        });
    });
}

template <class Method, class... Results>
void ManagerObject::forward(Result<Results...>&& result, const std::string& id, Method method) {
    gate_.accept(std::move(result),
                 [=, this](const auto& call) { (calls_.*method)(call, Id::parse(id)); });
}

void ManagerObject::GetStatus(Result<std::string>&& result, std::string id) {
    forward(std::move(result), id, &JobCalls::get_status);
}

void ManagerObject::GetScript(Result<std::vector<uint8_t>>&& result, std::string id) {
    forward(std::move(result), id, &JobCalls::get_script);
}

void ManagerObject::Wait(Result<std::string>&& result, std::string id) {
    forward(std::move(result), id, &JobCalls::wait);
}

void ManagerObject::Watch(Result<sdbus::UnixFd>&& result, std::string occasion, std::string id) {
    gate_.accept(std::move(result), [=, this](const auto& call) {
        calls_.watch(call, parse_enum<Occasion>(occasion), id);
    });
}

void ManagerObject::Cancel(Result<>&& result, std::string id) {
    forward(std::move(result), id, &JobCalls::cancel);
}

void ManagerObject::Hold(Result<>&& result, std::string id) {
    forward(std::move(result), id, &JobCalls::hold);
}

void ManagerObject::Release(Result<>&& result, std::string id) {
    forward(std::move(result), id, &JobCalls::release);
}

void ManagerObject::Requeue(Result<>&& result, std::string id) {
    forward(std::move(result), id, &JobCalls::requeue);
}

void ManagerObject::RequeueHeld(Result<>&& result, std::string id) {
    forward(std::move(result), id, &JobCalls::requeue_held);
}

void ManagerObject::Rejoin(Result<sdbus::UnixFd>&& result, std::string id) {
    forward(std::move(result), id, &JobCalls::rejoin);
}

void ManagerObject::CancelMany(Result<>&& result, std::vector<std::string> ids) {
    gate_.accept(std::move(result), [=, this](const auto& call) { calls_.cancel_many(call, ids); });
}

void ManagerObject::Suspend(Result<>&& result, std::string id) {
    forward(std::move(result), id, &JobCalls::suspend);
}

void ManagerObject::Resume(Result<>&& result, std::string id) {
    forward(std::move(result), id, &JobCalls::resume);
}

void ManagerObject::Attach(Result<sdbus::UnixFd>&& result, std::string id) {
    forward(std::move(result), id, &JobCalls::attach);
}

void ManagerObject::Signal(Result<>&& result, std::string id, int32_t number) {
    gate_.accept(std::move(result), [=, this](const auto& call) {
        calls_.signal(call, {Id::parse(id), number});
    });
}

void ManagerObject::SignalProcess(Result<>&& result, std::string id, int32_t number) {
    gate_.accept(std::move(result), [=, this](const auto& call) {
        calls_.signal(call, {.id = Id::parse(id), .number = number, .script_only = true});
    });
}

void ManagerObject::Update(Result<>&& result, std::string id, bus::Options) {
    gate_.accept(std::move(result), [=, this](const auto& call) {
        calls_.update(call, Id::parse(id), call.argument(1));
    });
}

void ManagerObject::QueryHistory(Result<std::string, std::string, bool>&& result, bus::Options) {
    gate_.accept(std::move(result), [this](const auto& call) {
        calls_.query_history(call, call.argument(0), [call](const HistoryPage& page) {
            call.reply(page.records, page.cursor, page.more);
        });
    });
}

void ManagerObject::ListRecords(Result<Rows, std::string, bool>&& result, bus::Options) {
    gate_.accept(std::move(result), [this](const auto& call) {
        calls_.query_history(call, call.argument(0), [call](const HistoryPage& page) {
            call.reply_with([&](bus::Message& reply) {
                append_rows(reply, page.records).append("sb", page.cursor.c_str(), int{page.more});
            });
        });
    });
}

void ManagerObject::GetStory(Result<std::string>&& result, std::string id) {
    forward(std::move(result), id, &JobCalls::get_event_log);
}

void ManagerObject::GetNode(Result<std::string>&& result) {
    gate_.accept(std::move(result), [this](const auto& call) {
        const UserLimits* limits = node_.users().limits_of(call.uid());
        NodeReport report = view_node(node_, limits ? *limits : node_.config().limits);
        report.version = Version();
        for (const std::string_view state : names_of(State()))
            report.steps_ended.set(state, steps_ended_[parse_enum<State>(state)]);
        call.reply(to_json(to_value(report)));
    });
}

void ManagerObject::set_drain(const JobCalls::Done& call, std::optional<corral::Drain> drain) {
    call.require(action::manage_node, [=, this] {
        node_.set_drain(drain, [call](const std::exception_ptr& failure) {
            complete(call, failure, [&] { call.reply(); });
        });
    });
}

void ManagerObject::Drain(Result<>&& result, std::string reason) {
    gate_.accept(std::move(result), [=, this](const auto& call) {
        set_drain(call, describe_drain(reason, wall_now()));
    });
}

void ManagerObject::PlanDrain(Result<>&& result, uint64_t time_usec, std::string reason) {
    gate_.accept(std::move(result), [=, this](const auto& call) {
        if (std::cmp_less(time_usec, wall_now().count()) ||
            std::cmp_greater(time_usec, (wall_now() + longest_duration).count()))
            fail_invalid(
                "a drain can be planned only for the next 100 years, and not for the past");
        call.require(action::manage_node,
                     [call, this, drain = describe_drain(reason, Usec(time_usec))] {
                         node_.plan_drain(drain, [call](const std::exception_ptr& failure) {
                             complete(call, failure, [&] { call.reply(); });
                         });
                     });
    });
}

void ManagerObject::Undrain(Result<>&& result) {
    gate_.accept(std::move(result), [this](const auto& call) { set_drain(call, std::nullopt); });
}

void ManagerObject::WaitIdle(Result<>&& result) {
    gate_.accept(std::move(result), [this](const auto& call) {
        call.require(action::manage_node, [=, this] {
            if (waiting_for_idle_.size() == most_waiting_for_idle)
                waiting_for_idle_.pop_front();
            waiting_for_idle_.push_back(call);
            node_changed();
        });
    });
}

void ManagerObject::Reload(Result<>&& result) {
    gate_.accept(std::move(result), [this](const auto& call) {
        call.require(action::manage_node, [=, this] {
            node_.reload();
            call.reply();
        });
    });
}

std::string ManagerObject::DrainReason() {
    return node_.drain().state() ? printable(node_.drain().state()->reason) : "";
}

} // namespace corral
