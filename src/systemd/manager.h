// Makes, changes and stops transient units through systemd's D-Bus API, without blocking.
#pragma once

#include "base/fair_queue.h"
#include "bus/connection.h"

#include <map>

namespace corral::systemd {

/// Settings of a unit, by their names and types on the bus.
class Properties {
public:
    Properties& text(const char* name, std::string value);
    Properties& texts(const char* name, std::vector<std::string> values);
    Properties& flag(const char* name, bool value);
    Properties& int32(const char* name, int32_t value);
    Properties& uint64(const char* name, uint64_t value);
    Properties& bytes(const char* name, std::string value);
    Properties& descriptor(const char* name, Fd fd);
    /// ExecStart and its like. systemd expands "$" in it, so it must hold no user's text.
    Properties& command(const char* name, std::vector<std::string> command);
    Properties& pid(pid_t pid);
    /// Lets the unit read, write and make a device, named as DeviceAllow= has it.
    Properties& allow_devices(std::vector<std::string> devices);

    void write(bus::Message& message) const;

private:
    Properties& add(const char* name, const char* type, std::function<void(bus::Message&)> value);

    std::vector<std::function<void(bus::Message&)>> writers_;
};

struct Unit {
    std::string name;
    Properties properties;
};

class Manager {
public:
    /// Gets the error, or null. Never called before the request has returned. The error is Busy if
    /// someone's request to stop the unit, or one that it needs, has won.
    using Done = std::function<void(const Error*)>;

    Manager(EventLoop& loop, bus::Connection& connection);

    /// Done when the unit has started, not merely been queued. `companions` are made with it.
    /// If the unit exists already it is started as it is, so asking twice is harmless.
    void start(Unit unit, std::vector<Unit> companions, Done done);
    /// Done when the unit has stopped, or does not exist.
    void stop(const std::string& unit, Done done);
    void change(Unit unit, Done done);
    /// Undoes "systemctl freeze".
    void thaw(const std::string& unit, Done done);
    /// The path of a slice's cgroup, below the hierarchy's root. Blocks, so it is for start-up.
    std::string cgroup_of_slice(const std::string& slice) const;
    int version() const { return version_; }
    /// Null if the boot has finished; else `finished` is called when it does. It blocks too.
    bus::Subscription await_boot(const EventLoop::Callback& finished);

private:
    struct Request;
    using RequestPointer = std::shared_ptr<Request>;

    void submit(const RequestPointer& request);
    void send(const RequestPointer& request, const FairQueue::Turn& turn);
    void on_reply(const RequestPointer& request, bus::Message& reply);
    void on_job_removed(bus::Message& signal);

    EventLoop& loop_;
    bus::Connection& connection_;
    bus::Subscription job_removed_;
    int version_;
    FairQueue calls_{32, SIZE_MAX};
    std::multimap<std::string, RequestPointer> by_job_;
};

} // namespace corral::systemd
