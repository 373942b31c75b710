#include "cli/invocation.h"

#include "base/error_code.h"
#include "base/program.h"
#include "bus/retry.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace corral::cli {
namespace {

constexpr int most_quick_failures = 5;

Mode inherited_mode() {
    return environment_or("CORRAL_SESSION", "") == "1" ? Mode::Session : Mode::System;
}

} // namespace

void hide_arguments_in_job(const std::string& title) {
    if (!environment_or("CORRAL_JOB_ID", "").empty())
        set_process_title(title);
}

/// polkit's terminal agent, for as long as this lives.
class Invocation::PasswordAgent {
public:
    PasswordAgent() {
        Pipe registered = make_pipe();
        pid_ = check(fork(), "cannot start the password agent");
        if (pid_ == 0) {
            prctl(PR_SET_PDEATHSIG, SIGTERM);
            sigset_t none;
            sigemptyset(&none);
            sigprocmask(SIG_SETMASK, &none, nullptr);
            const std::string fd = std::to_string(dup(registered.write.get()));
            execlp("pkttyagent", "pkttyagent", "--notify-fd", fd.c_str(), "--fallback", nullptr);
            _exit(127);
        }
        registered.write.reset();
        pollfd closed{registered.read.get(), POLLIN, 0};
        poll(&closed, 1, 10'000);
    }
    PasswordAgent(const PasswordAgent&) = delete;
    PasswordAgent& operator=(const PasswordAgent&) = delete;
    ~PasswordAgent() {
        kill(pid_, SIGTERM);
        waitpid(pid_, nullptr, 0);
    }

private:
    pid_t pid_;
};

Invocation::Invocation(std::vector<std::string> words)
    : arguments(std::move(words)), mode(inherited_mode()) {}

Invocation::~Invocation() = default;

void Invocation::add_global_flags(Flags& flags) {
    flags.flag("--session", "Use your own daemon on the session bus",
               [this](const std::string&) { mode = Mode::Session; });
    flags.option("-H,--host", "HOST", "Act on another host, over ssh", host);
    flags.flag("--no-ask-password", "Never prompt for a password", no_password_);
}

bus::Connection& Invocation::bus() {
    if (!host.empty() && mode == Mode::Session)
        fail_invalid("-H and --session cannot be combined");
    if (bus_ && sd_bus_is_open(bus_->raw()) <= 0) // The bus has restarted.
        disconnect();
    if (!bus_)
        bus_ = host.empty() ? bus::connect_in_turn(mode) : std::make_unique<bus::Connection>(host);
    return *bus_;
}

bus::Message Invocation::call_once(const bus::Message& request, Usec timeout) {
    sd_bus_message_set_allow_interactive_authorization(request.raw(), agent_ ? 1 : 0);
    try {
        return bus().call(request, timeout);
    } catch (const bus::RemoteError& error) {
        if (error.name().starts_with("org.corral."))
            throw Error(error.kind(), bus_->take_error_code(), error.what());
        fail(error.kind(), ErrorCode::Unreachable, "cannot reach {}{}: {} (run \"corral doctor\")",
             sd_bus_message_get_destination(request.raw()), host.empty() ? "" : " on " + host,
             error.what());
    }
}

bool Invocation::start_password_agent() {
    if (agent_ || no_password_ || !host.empty() || tcgetpgrp(STDIN_FILENO) != getpgrp())
        return false;
    agent_ = std::make_unique<PasswordAgent>();
    return true;
}

bus::Message Invocation::call(const bus::Message& request, Usec timeout) {
    try {
        return call_once(request, timeout);
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::AccessDenied || !start_password_agent())
            throw;
    }
    sd_bus_message* sent = request.raw();
    const bus::Target target{sd_bus_message_get_destination(sent), sd_bus_message_get_path(sent),
                             sd_bus_message_get_interface(sent)};
    const bus::Message again = bus().method(target, sd_bus_message_get_member(sent));
    sd_bus_message_rewind(sent, 1);
    check_sd(sd_bus_message_copy(again.raw(), sent, 1), "cannot repeat a bus call");
    return call_once(again, timeout);
}

bus::Message Invocation::call_across_restarts(const bus::Target& target, const char* method,
                                              const Arguments& arguments, Usec timeout) {
    bus::Backoff backoff;
    for (int failures = 0;; backoff.sleep()) {
        bus::Message request = bus().method(target, method);
        if (arguments)
            arguments(request);
        const Usec sent = monotonic_now();
        try {
            return call(request, timeout);
        } catch (const Error& error) {
            const Usec waited = monotonic_now() - sent;
            failures = waited > 1min ? 0 : failures + 1;
            if (error.kind() != ErrorKind::Unavailable || failures == most_quick_failures ||
                waited >= timeout)
                throw;
        }
    }
}

void Invocation::disconnect() {
    agent_.reset();
    bus_.reset();
}

std::string Invocation::enclosing_job() const {
    return mode == inherited_mode() ? environment_or("CORRAL_JOB_ID", "") : "";
}

void Invocation::require_local(const std::string& command) const {
    if (!host.empty())
        fail_invalid("{} does not work with -H (run \"ssh {} corral {} ...\")", command, host,
                     command);
}

} // namespace corral::cli
