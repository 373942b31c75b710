// The calling side of a bus connection: method calls and signal matches.
#pragma once

#include "base/event_loop.h"
#include "base/paths.h"
#include "bus/message.h"

#include <list>

namespace corral::bus {

struct Target {
    const char* service;
    std::string path;
    const char* interface;
};

inline const Target bus_driver{"org.freedesktop.DBus", "/org/freedesktop/DBus",
                               "org.freedesktop.DBus"};
inline const Target polkit{"org.freedesktop.PolicyKit1", "/org/freedesktop/PolicyKit1/Authority",
                           "org.freedesktop.PolicyKit1.Authority"};
/// The BackendName of polkit 0.105, which reads .pkla files and no rules.
inline constexpr const char* polkit_without_rules = "local";

/// Keeps a signal match or a filter installed for as long as it lives.
using Subscription = std::shared_ptr<sd_bus_slot>;

class Connection {
public:
    using Handler = std::function<void(Message&)>;

    explicit Connection(Mode mode);
    /// The system bus of another host, through ssh. No descriptor can cross it.
    explicit Connection(const std::string& host);
    /// Shares a connection that something else opened.
    explicit Connection(sd_bus* borrowed);
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    ~Connection();

    /// Needed for call_async() and on_signal().
    void attach(EventLoop& loop);
    /// Called as soon as the bus is found gone, before any call fails for that reason.
    void on_loss(std::function<void()> lost) { lost_ = std::move(lost); }
    /// check_sd() for what was done on this connection. It notices the loss of the bus first.
    void check(int result, const char* what) const;

    Message method(const Target& target, const char* member) const;
    /// Blocks. Throws RemoteError.
    Message call(const Message& request, Usec timeout = 2min) const;
    /// The call that gets a property of the target's interface.
    Message getter(const Target& target, const char* name) const;
    Value property(const Target& target, const char* name, Usec timeout = 2min) const {
        return call(getter(target, name), timeout).read();
    }
    /// The code of the error that call() has just thrown. It drops the messages that have arrived
    /// meanwhile, so it is not for a connection that is attached.
    ErrorCode take_error_code() const;
    /// `replied` gets the reply or an error reply. The bus allows 128 unanswered calls, so each
    /// kind of caller bounds its own with a FairQueue.
    void call_async(const Message& request, Handler replied, Usec timeout = 25s);

    /// In force before any call that is made afterwards.
    Subscription on_signal(const std::string& match_rule, Handler received);

    /// Sees each method call that comes in, before any object does.
    Subscription before_each_call(Handler received);

    sd_bus* raw() const { return bus_; }

private:
    Subscription own(sd_bus_slot* slot, Handler handler);
    void prepare_to_wait();
    void process();
    void notice_loss() const;

    sd_bus* bus_ = nullptr;
    EventLoop* loop_ = nullptr;
    std::function<void()> lost_;
    std::list<Subscription> unanswered_;
    /// A copy, since sd-bus closes its own without notice.
    Fd socket_;
    Watch traffic_;
    Watch timeout_;
    Watch preparation_;
};

/// An error's code goes to the caller alone, in this signal just before the reply. It is no second
/// argument of the reply, because GLib's clients would then lose the message.
inline constexpr const char* error_interface = "org.corral.Error";
inline constexpr const char* error_code_signal = "Code";

/// The match rule for one signal of a target, or for all of its interface.
std::string signal_rule(const Target& source, const std::string& member = {});

} // namespace corral::bus
