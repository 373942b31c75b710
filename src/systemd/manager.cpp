#include "systemd/manager.h"

#include "bus/pid1.h"

namespace corral::systemd {
namespace {

using bus::pid1;

constexpr int most_attempts = 5;

} // namespace

Properties& Properties::add(const char* name, const char* type,
                            std::function<void(bus::Message&)> value) {
    writers_.emplace_back([name, type, write = std::move(value)](bus::Message& message) {
        write(message.open('r', "sv").append("s", name).open('v', type));
        message.close().close();
    });
    return *this;
}

Properties& Properties::text(const char* name, std::string value) {
    return add(name, "s", [value](bus::Message& out) { out.append("s", value.c_str()); });
}

Properties& Properties::texts(const char* name, std::vector<std::string> values) {
    return add(name, "as", [values](bus::Message& out) { out.append_strings(values); });
}

Properties& Properties::flag(const char* name, bool value) {
    return add(name, "b", [value](bus::Message& out) { out.append("b", int{value}); });
}

Properties& Properties::int32(const char* name, int32_t value) {
    return add(name, "i", [value](bus::Message& out) { out.append("i", value); });
}

Properties& Properties::uint64(const char* name, uint64_t value) {
    return add(name, "t", [value](bus::Message& out) { out.append("t", value); });
}

Properties& Properties::bytes(const char* name, std::string value) {
    return add(name, "ay", [value](bus::Message& out) { out.append_bytes(value); });
}

Properties& Properties::descriptor(const char* name, Fd fd) {
    return add(name, "h", [shared = std::make_shared<Fd>(std::move(fd))](bus::Message& out) {
        out.append("h", shared->get());
    });
}

Properties& Properties::command(const char* name, std::vector<std::string> command) {
    return add(name, "a(sasb)", [command](bus::Message& out) {
        out.open('a', "(sasb)").open('r', "sasb").append("s", command.at(0).c_str());
        out.append_strings(command).append("b", 0).close().close();
    });
}

Properties& Properties::pid(pid_t pid) {
    return add("PIDs", "au",
               [pid](bus::Message& out) { out.append("au", 1, static_cast<uint32_t>(pid)); });
}

Properties& Properties::allow_devices(std::vector<std::string> devices) {
    return add("DeviceAllow", "a(ss)", [devices](bus::Message& out) {
        out.open('a', "(ss)");
        for (const std::string& device : devices)
            out.append("(ss)", device.c_str(), "rwm");
        out.close();
    });
}

void Properties::write(bus::Message& message) const {
    message.open('a', "(sv)");
    for (const auto& writer : writers_)
        writer(message);
    message.close();
}

struct Manager::Request {
    enum class Verb { Create, Start, Stop, Change, Thaw };

    void fail(const std::string& cause, bool overruled = false) const {
        const char* doing = verb == Verb::Stop ? "stop" : verb >= Verb::Change ? "change" : "start";
        const Error error(overruled ? ErrorKind::Busy : ErrorKind::Failed,
                          format("systemd cannot {} {}: {}", doing, unit.name, cause));
        done(&error);
    }

    Verb verb;
    Unit unit;
    std::vector<Unit> companions;
    Done done;
    int attempts = 0;
    Watch timer = {};
};

Manager::Manager(EventLoop& loop, bus::Connection& connection)
    : loop_(loop), connection_(connection),
      job_removed_(connection.on_signal(bus::signal_rule(pid1, "JobRemoved"),
                                        [this](bus::Message& signal) { on_job_removed(signal); })),
      version_(bus::version_of_systemd(connection)) {
    connection.call_async(connection.method(pid1, "Subscribe"), [](bus::Message&) {});
}

void Manager::start(Unit unit, std::vector<Unit> companions, Done done) {
    submit(std::make_shared<Request>(
        Request{Request::Verb::Create, std::move(unit), std::move(companions), std::move(done)}));
}

void Manager::stop(const std::string& unit, Done done) {
    submit(
        std::make_shared<Request>(Request{Request::Verb::Stop, {unit, {}}, {}, std::move(done)}));
}

void Manager::change(Unit unit, Done done) {
    submit(std::make_shared<Request>(
        Request{Request::Verb::Change, std::move(unit), {}, std::move(done)}));
}

void Manager::thaw(const std::string& unit, Done done) {
    submit(
        std::make_shared<Request>(Request{Request::Verb::Thaw, {unit, {}}, {}, std::move(done)}));
}

std::string Manager::cgroup_of_slice(const std::string& slice) const {
    const std::string path =
        connection_.call(connection_.method(pid1, "GetUnit").append("s", slice.c_str()))
            .read()
            .string();
    return connection_
        .property({pid1.service, path, "org.freedesktop.systemd1.Slice"}, "ControlGroup")
        .string();
}

bus::Subscription Manager::await_boot(const EventLoop::Callback& finished) {
    bus::Subscription signal = connection_.on_signal(bus::signal_rule(pid1, "StartupFinished"),
                                                     [finished](bus::Message&) { finished(); });
    const Value state = connection_.property(pid1, "SystemState");
    return state == Value("initializing") || state == Value("starting") ? signal : nullptr;
}

void Manager::submit(const RequestPointer& request) {
    calls_.submit(0, [this, request](const FairQueue::Turn& turn) {
        try {
            send(request, turn);
        } catch (const Error& error) {
            request->timer = loop_.soon([request, cause = std::string(error.what())] {
                request->timer.reset();
                request->fail(cause);
            });
        }
    });
}

void Manager::send(const RequestPointer& request, const FairQueue::Turn& turn) {
    constexpr const char* methods[] = {"StartTransientUnit", "StartUnit", "StopUnit",
                                       "SetUnitProperties", "ThawUnit"};
    auto call = connection_.method(pid1, methods[static_cast<int>(request->verb)]);
    call.append("s", request->unit.name.c_str());
    if (request->verb == Request::Verb::Change)
        request->unit.properties.write(call.append("b", 1));
    else if (request->verb != Request::Verb::Thaw)
        call.append("s", request->verb == Request::Verb::Stop ? "replace" : "fail");
    if (request->verb == Request::Verb::Create) {
        request->unit.properties.write(call);
        call.open('a', "(sa(sv))");
        for (const Unit& companion : request->companions) {
            companion.properties.write(
                call.open('r', "sa(sv)").append("s", companion.name.c_str()));
            call.close();
        }
        call.close();
    }
    connection_.call_async(
        call, [this, request, turn](bus::Message& reply) { on_reply(request, reply); }, 90s);
}

void Manager::on_reply(const RequestPointer& request, bus::Message& reply) {
    using Verb = Request::Verb;
    if (const auto error = reply.error()) {
        if (request->verb == Verb::Create && error->name().ends_with(".UnitExists")) {
            request->verb = Verb::Start;
            submit(request);
        } else if (request->verb == Verb::Stop && error->name().ends_with(".NoSuchUnit")) {
            request->done(nullptr);
        } else if (error->kind() == ErrorKind::Unavailable && ++request->attempts < most_attempts) {
            submit(request); // systemd left the bus for a daemon-reexec.
        } else {
            // What was said to exist, and does not, has been stopped since or was never made: an
            // earlier unit still had a companion's name.
            request->fail(error->what(), error->name().ends_with(".TransactionIsDestructive") ||
                                             (request->verb == Verb::Start &&
                                              error->name().ends_with(".NoSuchUnit")));
        }
        return;
    }
    if (request->verb >= Verb::Change)
        return request->done(nullptr);

    // A job that ends while systemd is off the bus is never announced, so ask again in the end.
    const auto entry = by_job_.emplace(reply.read().string(), request);
    request->timer = loop_.after(10s, [this, entry] {
        const RequestPointer again = std::move(by_job_.extract(entry).mapped());
        again->timer.reset();
        again->verb = again->verb == Verb::Stop ? Verb::Stop : Verb::Start;
        submit(again);
    });
}

void Manager::on_job_removed(bus::Message& signal) {
    signal.read();
    const std::string job = signal.read().string();
    signal.read();
    const std::string result = signal.read().string();
    while (const auto entry = by_job_.extract(job)) {
        entry.mapped()->timer.reset();
        if (result == "done")
            entry.mapped()->done(nullptr);
        else
            entry.mapped()->fail(format("its job ended as \"{}\" (see \"journalctl -u {}\")",
                                        result, entry.mapped()->unit.name),
                                 result == "canceled");
    }
}

} // namespace corral::systemd
