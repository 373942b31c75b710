#include "bus/gate.h"

#include "base/error_code.h"
#include "base/fields.h"
#include "base/journal.h"
#include "base/text.h"

#include <unistd.h>

namespace corral::bus {
namespace {

constexpr Usec check_timeout = 25s;
constexpr int most_attempts = 3;
constexpr size_t most_known_senders = 1024;
constexpr size_t most_unidentified_calls = 256;
constexpr int most_options = 128;
constexpr int most_elements = 300'000;

/// Counts off the values in a message, and gives false as soon as there are too many.
bool fits(sd_bus_message* message, int& budget, int most_here) {
    char type = 0;
    const char* contents = nullptr;
    while (sd_bus_message_peek_type(message, &type, &contents) > 0) {
        if (--budget < 0 || --most_here < 0)
            return false;
        if (!contents) {
            sd_bus_message_skip(message, nullptr);
        } else if (type == 'a' && contents[0] == 'y') {
            const void* bytes = nullptr;
            size_t size = 0;
            sd_bus_message_read_array(message, 'y', &bytes, &size);
            budget -= static_cast<int>(size / 64);
        } else {
            const int most_inside =
                type == 'a' && contents[0] == '{' ? most_options : most_elements;
            if (sd_bus_message_enter_container(message, type, contents) <= 0 ||
                !fits(message, budget, most_inside))
                return false;
            sd_bus_message_exit_container(message);
        }
    }
    return budget >= 0;
}

/// Of an a{sv}, only the members of type "u". A newer bus's credentials hold a descriptor too.
Value read_numbers(Message& message) {
    constexpr const char* unreadable = "cannot read a caller's credentials";
    sd_bus_message* raw = message.raw();
    Value numbers;
    check_sd(sd_bus_message_enter_container(raw, 'a', "{sv}"), unreadable);
    while (check_sd(sd_bus_message_enter_container(raw, 'e', "sv"), unreadable) > 0) {
        const std::string key = message.read().string();
        if (sd_bus_message_verify_type(raw, 'v', "u") > 0)
            numbers.set(key, message.read());
        else
            check_sd(sd_bus_message_skip(raw, "v"), unreadable);
        check_sd(sd_bus_message_exit_container(raw), unreadable);
    }
    return numbers;
}

/// sdbus-c++ unpacks every argument before a handler can look at it, slowly, on the event loop.
int refuse_oversized(sd_bus_message* message, void*, sd_bus_error* error) {
    if (sd_bus_message_is_method_call(message, nullptr, nullptr) <= 0)
        return 0;
    int budget = most_elements;
    if (fits(message, budget, most_elements))
        return 0;
    return sd_bus_error_set(error, "org.corral.Error.LimitExceeded",
                            "the call is too large (at most 128 options and 300,000 elements)");
}

void send_error_code(const Message& call, ErrorCode code) {
    sd_bus_message* signal = nullptr;
    // Without it, the caller still has the error itself.
    if (sd_bus_message_new_signal(sd_bus_message_get_bus(call.raw()), &signal,
                                  sd_bus_message_get_path(call.raw()), error_interface,
                                  error_code_signal) >= 0 &&
        sd_bus_message_set_destination(signal, sd_bus_message_get_sender(call.raw())) >= 0 &&
        sd_bus_message_append(signal, "s", name_of(code).c_str()) >= 0)
        sd_bus_send(nullptr, signal, nullptr);
    sd_bus_message_unref(signal);
}

} // namespace

Call::Call(Gate& gate, Peer peer)
    : gate_(&gate), message_(nullptr), sender_{peer.uid, peer.pid},
      peer_(std::make_shared<Peer>(std::move(peer))) {}

/// With the uid, since polkit's own look at the process could be misled by a setuid program.
void Call::name_to_polkit(Message& request) const {
    if (peer_)
        request.append("(sa{sv})", "unix-process", 3, "pid", "u", static_cast<uint32_t>(pid()),
                       "start-time", "t", peer_->start_time(), "uid", "i",
                       static_cast<int32_t>(uid()));
    else
        request.append("(sa{sv})", "system-bus-name", 1, "name", "s",
                       sd_bus_message_get_sender(message_.raw()));
}

Value Call::argument(int index) const {
    Message message = message_;
    sd_bus_message_rewind(message.raw(), 1);
    for (; index > 0; --index)
        sd_bus_message_skip(message.raw(), nullptr);
    return message.read();
}

void Call::attempt(const std::function<void()>& work) const {
    try {
        work();
    } catch (const std::exception& error) {
        fail(error);
    }
}

void Call::fail(const std::exception& error) const {
    const auto* own = dynamic_cast<const Error*>(&error);
    const Error refusal(own ? own->kind() : ErrorKind::Failed, own ? own->code() : ErrorCode::None,
                        ellipsize(printable(error.what()), 2000));
    if (peer_)
        return peer_->refuse(refusal);
    if (refusal.code() != ErrorCode::None)
        send_error_code(message_, refusal.code());
    const std::string name = "org.corral.Error." + name_of(refusal.kind());
    sd_bus_reply_method_errorf(message_.raw(), name.c_str(), "%s", refusal.what());
}

void Call::reply_with(const std::function<void(Message&)>& write) const {
    sd_bus_message* raw = nullptr;
    check_sd(sd_bus_message_new_method_return(message_.raw(), &raw), "cannot reply");
    Message reply(raw);
    sd_bus_message_unref(raw);
    write(reply);
    check_sd(sd_bus_send(nullptr, raw, nullptr), "cannot reply");
}

void Call::require(const Action& action, std::function<void()> then) const {
    decide(action, true, [call = *this, run = std::move(then)](const Error* denial) {
        denial ? call.fail(*denial) : run();
    });
}

void Call::decide(const Action& action, bool may_prompt,
                  std::function<void(const Error*)> then) const {
    may_prompt = may_prompt && !peer_ &&
                 sd_bus_message_get_allow_interactive_authorization(message_.raw()) > 0;
    const auto last_word = [action, run = std::move(then)](Gate::Verdict verdict) {
        if (verdict == Gate::Verdict::Allowed)
            return run(nullptr);
        const Error denial(ErrorKind::AccessDenied,
                           format("you may not {} (it takes the polkit action {}{})",
                                  action.description, action.id,
                                  action.wider_id ? format(", or {}", action.wider_id) : ""));
        run(&denial);
    };
    gate_->authorize(*this, action, may_prompt, [=, call = *this](Gate::Verdict verdict) {
        if (verdict == Gate::Verdict::Allowed || !action.wider_id)
            return last_word(verdict);
        call.gate_->authorize(call, {action.wider_id, action.description, action.details},
                              may_prompt, last_word);
    });
}

void Call::require_unless_owner(uid_t owner, const Action& action,
                                std::function<void()> then) const {
    if (owner == uid())
        attempt(then);
    else
        require(action, std::move(then));
}

void Call::ask(const Action& action, std::function<void(bool)> then) const {
    gate_->authorize(*this, action, false, [run = std::move(then)](Gate::Verdict verdict) {
        run(verdict == Gate::Verdict::Allowed);
    });
}

Gate::Gate(Service& service) : service_(service) {
    sd_bus_slot* slot = nullptr;
    check_sd(sd_bus_add_filter(service.calls().raw(), &slot, refuse_oversized, nullptr),
             "cannot filter the bus");
    size_filter_ = {slot, sd_bus_slot_unref};
}

bool Gate::is_read_by_root_or(uid_t owner) {
    if (service_.announcing())
        return false;
    const std::string sender = sd_bus_message_get_sender(service_.current_call().raw());
    if (!senders_.contains(sender)) {
        auto request = service_.calls().method(bus_driver, "GetConnectionCredentials");
        Message reply = service_.calls().call(request.append("s", sender.c_str()), 5s);
        remember(sender, reply);
    }
    const uid_t reader = senders_.at(sender).uid;
    return reader == 0 || reader == owner;
}

Call::Sender Gate::remember(const std::string& sender, Message& credentials) {
    const Value said = read_numbers(credentials);
    if (senders_.size() == most_known_senders)
        senders_.clear();
    return senders_[sender] = {from_value<uid_t>(said["UnixUserID"]),
                               from_value<std::optional<pid_t>>(said["ProcessID"]).value_or(0)};
}

void Gate::identify(Identified then) {
    Call call(*this, service_.current_call());
    const std::string sender = sd_bus_message_get_sender(call.message_.raw());
    call.attempt([&] {
        if (log_level() == static_cast<int>(Priority::Debug))
            log(Priority::Debug, "{} calls {}", sender,
                sd_bus_message_get_member(call.message_.raw()));
        if (const auto known = senders_.find(sender); known != senders_.end()) {
            call.sender_ = known->second;
            return then(call);
        }
        if (!unidentified_.contains(sender)) {
            // The bus's own answer. Credentials from /proc would be open to races.
            lookups_.submit(0, [this, sender](FairQueue::Turn turn) {
                auto request = service_.calls().method(bus_driver, "GetConnectionCredentials");
                service_.calls().call_async(
                    request.append("s", sender.c_str()),
                    [this, sender, turn](Message& reply) { on_identified(sender, reply); });
            });
        }
        auto& waiting = unidentified_[sender];
        if (waiting.size() == most_unidentified_calls)
            corral::fail(ErrorKind::Busy, "too many calls at once; wait for the replies");
        waiting.emplace_back(call, std::move(then));
    });
}

void Gate::on_identified(const std::string& sender, Message& reply) {
    auto waiting = std::move(unidentified_.extract(sender).mapped());
    if (const auto error = reply.error()) {
        for (const auto& entry : waiting)
            entry.first.fail(*error);
        return;
    }
    const Call::Sender known = remember(sender, reply);
    for (auto& entry : waiting) {
        entry.first.sender_ = known;
        entry.first.attempt([&] { entry.second(entry.first); });
    }
}

void Gate::authorize(const Call& call, const Action& action, bool may_prompt,
                     std::function<void(Verdict)> then) {
    if (call.uid() == 0 || call.uid() == geteuid())
        return call.attempt([&] { then(Verdict::Allowed); });
    ask_silently(call, action, [=, this](Verdict verdict) {
        if (verdict != Verdict::NeedsPrompt || !may_prompt)
            return then(verdict);
        if (!open_prompts_[call.uid()].expired())
            corral::fail(ErrorKind::Busy, "answer your other password prompt first");
        const auto open_prompt = std::make_shared<bool>();
        open_prompts_[call.uid()] = open_prompt;
        ask_polkit(prompts_, call, action, [then, open_prompt](Verdict answer) { then(answer); });
    });
}

/// polkit is asked what it is each time, since an upgrade may have replaced it.
void Gate::ask_silently(const Call& call, const Action& action, std::function<void(Verdict)> then) {
    ask_polkit(checks_, call, action, [=, this](Verdict verdict) {
        if (verdict != Verdict::NeedsPrompt || !action.id_without_rules)
            return then(verdict);
        const auto go_on = [=, this](Message& reply) {
            if (reply.error() || reply.read() != Value(polkit_without_rules))
                return then(verdict);
            ask_polkit(checks_, call, {action.id_without_rules, action.description}, then);
        };
        checks_.submit(call.uid(), [=, this](const FairQueue::Turn& turn) {
            call.attempt([&] {
                service_.calls().call_async(
                    service_.calls().getter(polkit, "BackendName"),
                    [call, go_on, turn](Message& reply) { call.attempt([&] { go_on(reply); }); });
            });
        });
    });
}

/// Until systemd has seen polkit die, it ignores the bus's request to start it, and the call hangs.
void Gate::after_a_pause(const Call& call, std::function<void()> then) {
    const auto pause = pauses_.emplace(pauses_.end());
    *pause = service_.loop().after(1s, [this, call, pause, run = std::move(then)] {
        call.attempt(run);
        pauses_.erase(pause);
    });
}

void Gate::ask_polkit(FairQueue& queue, const Call& call, const Action& action,
                      std::function<void(Verdict)> then, int attempt) {
    const bool prompt = &queue == &prompts_;
    const Usec deadline = monotonic_now() + check_timeout;
    const auto on_reply = [=, this, run = std::move(then)](Message& reply) {
        if (const auto error = reply.error()) {
            // polkit went away with the question, and the bus starts another. One that hangs is
            // waited for only once.
            if (error->kind() == ErrorKind::Unavailable && !prompt && attempt < most_attempts &&
                monotonic_now() < deadline)
                return after_a_pause(
                    call, [=, this] { ask_polkit(checks_, call, action, run, attempt + 1); });
            corral::fail(ErrorKind::AccessDenied, "cannot ask polkit whether you may {}: {}",
                         action.description, error->what());
        }
        const Value::Array answer = reply.read().array();
        run(answer.at(0).boolean()   ? Verdict::Allowed
            : answer.at(1).boolean() ? Verdict::NeedsPrompt
                                     : Verdict::Denied);
    };
    const auto send = [=, this](const FairQueue::Turn& turn) {
        auto request = service_.calls().method(polkit, "CheckAuthorization");
        call.name_to_polkit(request);
        request.append("s", action.id).open('a', "{ss}");
        for (const auto& [key, value] : action.details)
            request.append("{ss}", key.c_str(), value.c_str());
        request.close().append("us", uint32_t{prompt}, "");
        service_.calls().call_async(
            request,
            [call, on_reply, turn](Message& reply) { call.attempt([&] { on_reply(reply); }); },
            prompt ? Usec(2min) : check_timeout);
    };
    call.attempt([&] {
        queue.submit(call.uid(),
                     [call, send](FairQueue::Turn turn) { call.attempt([&] { send(turn); }); });
    });
}

} // namespace corral::bus
