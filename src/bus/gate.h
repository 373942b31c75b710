// Learns who is calling, and asks polkit what they may do, without blocking.
#pragma once

#include "base/fair_queue.h"
#include "bus/service.h"

namespace corral::bus {

struct Action {
    const char* id;
    /// Completes "you may not …".
    std::string description;
    /// For polkit rules, as action.lookup(key).
    std::map<std::string, std::string> details = {};
    /// If polkit refuses it, this one will do too.
    const char* wider_id = nullptr;
    /// Where polkit reads no rules and would ask for a password, this one decides instead.
    const char* id_without_rules = nullptr;
};

class Gate;

/// A caller on a socket of the daemon's own, of whom the kernel has told.
struct Peer {
    uid_t uid;
    pid_t pid;
    /// By which polkit tells the process from a later one of the same id. It may throw.
    std::function<uint64_t()> start_time;
    std::function<void(const Error&)> refuse;
};

/// A method call that has not been answered yet. Copies refer to the same call.
class Call {
public:
    /// Such a call has no arguments here, and its caller is never asked for a password.
    Call(Gate& gate, Peer peer);

    uid_t uid() const { return sender_.uid; }
    /// Of the process that made the connection; 0 if the bus does not know it.
    pid_t pid() const { return sender_.pid; }
    /// An argument as plain data, in which "s" and "ay" are both strings and all integers alike.
    Value argument(int index) const;

    /// Runs the work. If it throws, the call is answered with that error.
    void attempt(const std::function<void()>& work) const;
    void fail(const std::exception& error) const;

    /// For results that the generated adaptors would be slow to build.
    void reply_with(const std::function<void(Message&)>& write) const;

    /// Attempts `then` if polkit allows the action, prompting if the caller permits that;
    /// otherwise answers AccessDenied.
    void require(const Action& action, std::function<void()> then) const;
    /// Attempts `then` with the error that require() would answer, or with null.
    void decide(const Action& action, bool may_prompt,
                std::function<void(const Error*)> then) const;
    /// As require(), but the owner needs no permission.
    void require_unless_owner(uid_t owner, const Action& action, std::function<void()> then) const;
    /// Attempts `then` with polkit's answer. Never prompts.
    void ask(const Action& action, std::function<void(bool allowed)> then) const;

private:
    friend class Gate;
    Call(Gate& gate, Message message) : gate_(&gate), message_(std::move(message)) {}

    void name_to_polkit(Message& request) const;

    struct Sender {
        uid_t uid = static_cast<uid_t>(-1);
        pid_t pid = 0;
    };

    Gate* gate_;
    Message message_;
    Sender sender_;
    std::shared_ptr<const Peer> peer_;
};

/// A call together with the means to answer it.
template <class... Results>
struct Answerable : Call {
    void reply(const Results&... results) const { result->returnResults(results...); }

    std::shared_ptr<sdbus::Result<Results...>> result;
};

/// Root, and in session mode the daemon's own user, may do everything.
class Gate {
public:
    explicit Gate(Service& service);

    /// For the body of an asynchronous method: attempts `handler(call)` once the caller is known.
    template <class... Results, class Handler>
    void accept(sdbus::Result<Results...>&& result, Handler handler) {
        auto shared = std::make_shared<sdbus::Result<Results...>>(std::move(result));
        identify([shared, run = std::move(handler)](const Call& call) {
            run(Answerable<Results...>{call, shared});
        });
    }

    /// For the getter of a property, which cannot wait for polkit. Never true for a signal.
    bool is_read_by_root_or(uid_t owner);

private:
    friend class Call;
    using Identified = std::function<void(const Call&)>;
    enum class Verdict { Allowed, Denied, NeedsPrompt };

    void identify(Identified then);
    Call::Sender remember(const std::string& sender, Message& credentials);
    void on_identified(const std::string& sender, Message& reply);
    void authorize(const Call& call, const Action& action, bool may_prompt,
                   std::function<void(Verdict)> then);
    void ask_silently(const Call& call, const Action& action, std::function<void(Verdict)> then);
    void ask_polkit(FairQueue& queue, const Call& call, const Action& action,
                    std::function<void(Verdict)> then, int attempt = 1);
    void after_a_pause(const Call& call, std::function<void()> then);

    Service& service_;
    Subscription size_filter_;
    /// The bus never reuses a unique name, so this cannot go stale.
    std::map<std::string, Call::Sender> senders_;
    std::map<std::string, std::vector<std::pair<Call, Identified>>> unidentified_;
    FairQueue lookups_{16, 4096};
    FairQueue checks_{4, 512};
    /// Apart from the checks, because a prompt can stay open for minutes.
    FairQueue prompts_{32, 4};
    std::map<uid_t, std::weak_ptr<void>> open_prompts_;
    std::list<Watch> pauses_;
};

} // namespace corral::bus
