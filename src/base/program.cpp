#include "base/program.h"

#include "base/journal.h"
#include "base/text.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <span>

namespace corral {
namespace {

/// Where the kernel has put the arguments.
std::span<char> argument_area;

void on_crash(int signal) {
    close_range(3, ~0U, 0);
    char name[17] = {};
    prctl(PR_GET_NAME, name);
    char entry[256];
    char* end = entry;
    const char* signal_name = sigabbrev_np(signal);
    for (const char* piece : std::initializer_list<const char*>{
             "PRIORITY=2\nMESSAGE_ID=c41e7a90d25b4f38a6c3e8f17b0d9246\nSYSLOG_IDENTIFIER=", name,
             "\nCORRAL_SIGNAL=SIG", signal_name, "\nMESSAGE=", name, " crashed with SIG",
             signal_name, "\n"})
        end = stpcpy(end, piece);
    send_journal_datagram({entry, end});
    raise(signal);
}

/// Otherwise the next file opened would be taken for the closed stream.
void open_closed_standard_streams() {
    for (int fd = 0; fd <= 2; ++fd)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
}

} // namespace

void report_crash_on(int signal) {
    struct sigaction action {};
    action.sa_handler = on_crash;
    action.sa_flags = static_cast<int>(SA_RESETHAND);
    sigaction(signal, &action, nullptr);
}

int run_main(int argc, char** argv, const std::function<int(std::vector<std::string>)>& body) {
    if (argc > 0)
        argument_area = {argv[0], std::strchr(argv[argc - 1], '\0')};
    open_closed_standard_streams();
    for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGSYS, SIGTRAP})
        report_crash_on(signal);
    try {
        return body({argv + std::min(argc, 1), argv + argc});
    } catch (const std::exception& error) {
        complain(error.what());
        return exit_corral_failed;
    }
}

std::vector<int> users_signals() {
    std::vector signals{SIGHUP,    SIGINT,  SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM,
                        SIGVTALRM, SIGPROF, SIGXCPU, SIGIO,   SIGPWR};
    for (int signal = SIGRTMIN; signal <= SIGRTMAX; ++signal)
        signals.push_back(signal);
    return signals;
}

void ignore_users_signals() {
    for (const int signal : users_signals())
        std::signal(signal, SIG_IGN);
}

void mask_signals(int how, const std::vector<int>& signals) {
    sigset_t set;
    sigemptyset(&set);
    for (const int signal : signals)
        sigaddset(&set, signal);
    pthread_sigmask(how, &set, nullptr);
}

void set_process_title(std::string_view title) {
    static std::string name = program_invocation_short_name; // Which points into that area.
    program_invocation_name = program_invocation_short_name = name.data();
    std::ranges::fill(argument_area, '\0');
    title.copy(argument_area.data(), argument_area.size());
}

void raise_soft_limit(int resource) {
    rlimit limit{};
    getrlimit(resource, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(resource, &limit);
}

void complain(std::string_view message) {
    std::fprintf(stderr, "%s: %s\n", program_invocation_short_name, printable(message).c_str());
}

} // namespace corral
