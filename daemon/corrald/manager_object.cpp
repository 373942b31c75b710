#include "manager_object.h"

#include "base/text.h"
#include "corrald/actions.h"
#include "corrald/calls/rerunning.h"
#include "corrald/calls/submitting.h"
#include "corrald/node_view.h"

#include <algorithm>

namespace corral {
namespace {

constexpr size_t longest_drain_reason = 1024;
constexpr size_t most_waiting_for_idle = 256;

Drain describe_drain(const std::string& reason, Usec since, uid_t by) {
    if (trim(reason).empty() || reason.size() > longest_drain_reason)
        fail_invalid("give a reason for draining, of at most {} bytes", longest_drain_reason);
    return {.reason = reason, .since = since, .by = by};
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
      gate_(gate), lifecycle_(lifecycle), node_(loop, mode, systemd, *this), readings_(loop, node_),
      calls_(loop, node_, readings_), figures_(node_, mode),
      objects_({service, gate, calls_, figures_}, node_.queue()) {
    registerAdaptor();
}

ManagerObject::~ManagerObject() {
    unregisterAdaptor();
}

void ManagerObject::open_for_calls() {
    objects_.offer_first_waiting();
    try {
        if (node_.services().mode == Mode::System)
            socket_.emplace(node_, gate_, readings_);
    } catch (const Error& error) {
        node_.services().faults.report("the users' socket", error.what()); // The bus still serves.
    }
}

void ManagerObject::on(const jobs::News& news) {
    using enum jobs::News::Kind;
    if (news.kind == Progressed) {
        node_.users().name_of(news.uid);
        if (!objects_.publish(*news.status))
            return;
        emitStateChanged(news.id.text(), name_of(news.status->progress.phase));
        calls_.on_changed(news);
    } else if (news.kind == Ended) {
        calls_.on_ended(news);
        if (!objects_.withdraw(news.id))
            return;
        emitStateChanged(news.id.text(), name_of(news.state));
        steps_ended_[news.state] += news.id.is_step() ? 1 : 0;
    } else if (news.kind == Queued) {
        on_queued(news);
    } else if (news.kind == Closed) {
        on_closed(*news.record);
    } else if (news.kind == Left || news.kind == Dropped) {
        calls_.on_ended(news);
    }
}

void ManagerObject::on_queued(const jobs::News& news) {
    const Entry* entry = node_.queue().find(news.id);
    if (!entry || node_.recovering())
        return;
    objects_.offer_waiting(*entry);
    calls_.on_changed(news);
    emitStateChanged(news.id.text(), name_of(Phase::Pending));
    if (entry->kind != Entry::Kind::Batch)
        emitStateChanged(news.id.step(0).text(), name_of(Phase::Pending));
}

void ManagerObject::on_closed(const Record& record) {
    objects_.withdraw(record.id.step(0));
    objects_.withdraw(record.id);
    if (!record.array) {
        emitStateChanged(record.id.step(0).text(), name_of(record.state));
        ++steps_ended_[record.state];
    }
    emitStateChanged(record.id.text(), name_of(record.state));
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

void ManagerObject::Run(Result<std::string, sdbus::ObjectPath>&& result, std::vector<std::string>,
                        bus::Options) {
    gate_.accept(std::move(result), [this](const auto& call) {
        submit_for(node_, call, read_launch(call.uid(), call.argument(0), call.argument(1), false),
                   false, [call](const Id& id, const Fd&) {
                       call.reply(id.text(), sdbus::ObjectPath(object_path(id)));
                   });
    });
}

void ManagerObject::Launch(Result<std::string, sdbus::UnixFd>&& result,
                           std::vector<std::vector<uint8_t>>, bus::Options) {
    gate_.accept(std::move(result), [this](const auto& call) {
        submit_for(node_, call, read_launch(call.uid(), call.argument(0), call.argument(1), true),
                   true, [call](const Id& id, const Fd& socket) {
                       call.reply(id.text(), sdbus::UnixFd(socket.get()));
                   });
    });
}

void ManagerObject::Submit(Result<std::string>&& result, bus::Options) {
    gate_.accept(std::move(result), [this](const auto& call) {
        submit_for(node_, call, read_batch(call.uid(), call.argument(0)), false,
                   [call](const Id& id, const Fd&) { call.reply(id.job().text()); });
    });
}

void ManagerObject::Rerun(Result<std::string>&& result, std::string id, bus::Options) {
    gate_.accept(std::move(result), [=, this](const auto& call) {
        const auto submit = [this, call](const Value& options) {
            submit_for(node_, call, read_batch(call.uid(), options), false,
                       [call](const Id& made, const Fd&) { call.reply(made.job().text()); });
        };
        find_resubmission(node_, readings_, call, Id::parse(id), call.argument(1), submit);
    });
}

void ManagerObject::GetSubmission(Result<bus::Options>&& result, std::string id, bus::Options) {
    gate_.accept(std::move(result), [=, this](const auto& call) {
        const auto give = [call](const Value& options) {
            call.reply_with([&](bus::Message& reply) { reply.append_options(options); });
        };
        find_resubmission(node_, readings_, call, Id::parse(id), call.argument(1), give);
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
        require_run(node_, call, asked, [=, this] { node_.intake().forecast(*asked, reply); });
    });
}

void ManagerObject::RegisterSlurmStep(Result<std::string, sdbus::UnixFd>&& result,
                                      std::vector<std::vector<uint8_t>>, bus::Options) {
    gate_.accept(std::move(result), [this](const auto& call) {
        // The keeper will kill what the caller names, so no polkit action grants this.
        if (call.uid() != 0)
            fail(ErrorKind::AccessDenied, "only root may register a step of Slurm's");
        Submission step = read_slurms(call.argument(0), call.argument(1));
        node_.note_slurms_step(step.slurm.value());
        submit_allowed(node_, call, std::move(step), true, [call](const Id& id, const Fd& socket) {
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

void ManagerObject::control(Result<>&& result, Verb verb, const std::string& id, Value options) {
    gate_.accept(std::move(result), [=, this, given = std::move(options)](const auto& call) {
        calls_.control(call, verb, Id::parse(id), given);
    });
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
    control(std::move(result), Verb::Cancel, id);
}

void ManagerObject::Hold(Result<>&& result, std::string id) {
    control(std::move(result), Verb::Hold, id);
}

void ManagerObject::Release(Result<>&& result, std::string id) {
    control(std::move(result), Verb::Release, id);
}

void ManagerObject::Requeue(Result<>&& result, std::string id) {
    control(std::move(result), Verb::Requeue, id);
}

void ManagerObject::RequeueHeld(Result<>&& result, std::string id) {
    control(std::move(result), Verb::RequeueHeld, id);
}

void ManagerObject::Rejoin(Result<sdbus::UnixFd>&& result, std::string id) {
    forward(std::move(result), id, &JobCalls::rejoin);
}

void ManagerObject::Control(Result<std::string>&& result, std::string verb,
                            std::vector<std::string> targets, bus::Options) {
    gate_.accept(std::move(result), [=, this](const auto& call) {
        calls_.control_many(call, parse_enum<Verb>(verb), targets, call.argument(2),
                            [call](const std::vector<Refused>& refused) {
                                call.reply(to_json(to_value(refused)));
                            });
    });
}

void ManagerObject::CancelMany(Result<>&& result, std::vector<std::string> ids) {
    gate_.accept(std::move(result), [=, this](const auto& call) {
        calls_.control_many(
            call, Verb::Cancel, ids, {}, [call](const std::vector<Refused>& refused) {
                const auto first = std::ranges::find_if(
                    refused, [](const Refused& each) { return each.kind != ErrorKind::NotFound; });
                first == refused.end() ? call.reply() : call.fail(first->error());
            });
    });
}

void ManagerObject::Suspend(Result<>&& result, std::string id) {
    control(std::move(result), Verb::Suspend, id);
}

void ManagerObject::Resume(Result<>&& result, std::string id) {
    control(std::move(result), Verb::Resume, id);
}

void ManagerObject::Attach(Result<sdbus::UnixFd>&& result, std::string id) {
    forward(std::move(result), id, &JobCalls::attach);
}

void ManagerObject::Follow(Result<sdbus::UnixFd>&& result, std::string id) {
    forward(std::move(result), id, &JobCalls::follow);
}

void ManagerObject::Signal(Result<>&& result, std::string id, int32_t number) {
    control(std::move(result), Verb::Signal, id, to_value(SignalOptions{number, false}));
}

void ManagerObject::SignalProcess(Result<>&& result, std::string id, int32_t number) {
    control(std::move(result), Verb::Signal, id, to_value(SignalOptions{number, true}));
}

void ManagerObject::Update(Result<>&& result, std::string id, bus::Options) {
    gate_.accept(std::move(result), [=, this](const auto& call) {
        calls_.control(call, Verb::Update, Id::parse(id), call.argument(1));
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

void ManagerObject::ReadOutput(Result<std::string, std::string>&& result, std::string id,
                               std::string cursor) {
    gate_.accept(std::move(result),
                 [=, this](const auto& call) { calls_.read_output(call, Id::parse(id), cursor); });
}

void ManagerObject::GetNode(Result<std::string>&& result) {
    gate_.accept(std::move(result), [this](const auto& call) {
        const auto reply = [this, call] {
            call.attempt([&] { call.reply(describe_node(call.uid())); });
        };
        // The caller's limits follow from a lookup, which is worth a moment.
        node_.users().limits_of(call.uid()) ? reply()
                                            : node_.users().with_names({call.uid()}, reply);
    });
}

std::string ManagerObject::describe_node(uid_t uid) {
    NodeReport report = view_node(node_, uid);
    report.version = Version();
    for (const std::string_view state : names_of(State()))
        report.steps_ended.set(state, steps_ended_[parse_enum<State>(state)]);
    return to_json(to_value(report));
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
        set_drain(call, describe_drain(reason, wall_now(), call.uid()));
    });
}

void ManagerObject::PlanDrain(Result<>&& result, uint64_t time_usec, std::string reason) {
    gate_.accept(std::move(result), [=, this](const auto& call) {
        if (std::cmp_less(time_usec, wall_now().count()) ||
            std::cmp_greater(time_usec, (wall_now() + longest_duration).count()))
            fail_invalid(
                "a drain can be planned only for the next 100 years, and not for the past");
        call.require(action::manage_node,
                     [call, this, drain = describe_drain(reason, Usec(time_usec), call.uid())] {
                         node_.plan_drain(drain, [call](const std::exception_ptr& failure) {
                             complete(call, failure, [&] { call.reply(); });
                         });
                     });
    });
}

void ManagerObject::Reserve(Result<std::string>&& result, bus::Options) {
    gate_.accept(std::move(result), [this](const auto& call) {
        jobs::Reserve order{from_options<ReserveOptions>(call.argument(0)), call.uid()};
        order.answer = [call, booked = order.result](const Error* error) {
            error ? call.fail(*error)
                  : call.attempt([&] { call.reply(to_json(to_value(*booked))); });
        };
        call.require(action::reserve, [this, order] {
            node_.disk().require_usable();
            node_.core().raise(order);
        });
    });
}

void ManagerObject::Unreserve(Result<>&& result, std::string name) {
    gate_.accept(std::move(result), [=, this](const auto& call) {
        call.require(action::reserve, [=, this] {
            node_.core().raise(jobs::Unreserve{name, call.uid(), [call](const Error* error) {
                                                   error ? call.fail(*error)
                                                         : call.attempt([&] { call.reply(); });
                                               }});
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
