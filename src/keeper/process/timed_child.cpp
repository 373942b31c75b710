#include "keeper/process/timed_child.h"

#include "base/error.h"
#include "base/text.h"
#include "job/signal_names.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

namespace corral {
namespace {

constexpr off_t most_output = 1 << 20;

[[noreturn]] void run_child(int output, const std::function<void()>& work) {
    try {
        setpgid(0, 0);
        reset_signals();
        dup2(output, STDOUT_FILENO);
        dup2(output, STDERR_FILENO);
        close_fds_except({});
        work();
        _exit(0);
    } catch (const std::exception& error) {
        std::fputs(error.what(), stderr);
        _exit(1);
    }
}

} // namespace

void reset_signals() {
    // Through the system call, because libc refuses the two signals that it keeps for itself.
    const unsigned long default_action[4] = {};
    for (int signal = 1; signal < NSIG; ++signal)
        syscall(SYS_rt_sigaction, signal, default_action, nullptr, NSIG / 8);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
}

TimedChild::TimedChild(EventLoop& loop, Reaper& reaper, Usec deadline,
                       const std::function<void()>& work, std::function<void(Result)> done)
    : reaper_(reaper), done_(std::move(done)),
      output_(check(memfd_create("child", MFD_CLOEXEC), "cannot make a file in memory")),
      pid_(check(fork(), "cannot fork")) {
    if (pid_ == 0)
        run_child(output_.get(), work);
    reaper.expect(pid_, Reaper::Kind::Own, [this](const Exit& exit) {
        pid_ = 0;
        finish(exit.status == 0 ? "" : describe_wait_status(exit.status));
    });
    deadline_ = loop.after(deadline, [this, deadline] {
        abandon();
        finish("took longer than " + format_duration(deadline));
    });
}

void TimedChild::abandon() {
    if (pid_ <= 0)
        return;
    kill(-pid_, SIGKILL);
    kill(pid_, SIGKILL);
    reaper_.forget(std::exchange(pid_, 0));
}

void TimedChild::finish(std::string failure) {
    deadline_.reset();
    const off_t size = std::max<off_t>(lseek(output_.get(), 0, SEEK_END), 0);
    std::string output(static_cast<size_t>(std::min(size, most_output)), '\0');
    if (pread(output_.get(), output.data(), output.size(), std::max<off_t>(size - most_output, 0)) <
        0)
        output.clear();
    if (const std::string_view said = trim(output); !failure.empty() && !said.empty())
        failure += ": " + ellipsize(printable(said.substr(said.rfind('\n') + 1)), 200);
    const auto done = done_;
    done({std::move(failure), std::move(output)});
}

} // namespace corral
