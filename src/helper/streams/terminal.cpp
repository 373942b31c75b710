#include "helper/streams/terminal.h"

#include "base/error.h"
#include "base/socket.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <cstring>

namespace corral {
namespace {

constexpr size_t scrollback_size = 256 << 10;

} // namespace

Terminal::Terminal(EventLoop& loop, const Streams& options, int log, bool detached,
                   std::function<void(const std::string&)> failed)
    : loop_(loop), log_(log), detached_(detached), failed_(std::move(failed)),
      master_(check(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK),
                    "cannot make a terminal")) {
    check(unlockpt(master_.get()), "cannot unlock the terminal");
    task_side_.reset(check(ioctl(master_.get(), TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC),
                           "cannot open the terminal"));
    termios settings{};
    tcgetattr(task_side_.get(), &settings);
    settings.c_iflag |= IUTF8;
    tcsetattr(task_side_.get(), TCSANOW, &settings);
    const winsize size{options.rows, options.columns, 0, 0};
    ioctl(master_.get(), TIOCSWINSZ, &size);
    master_watch_ = loop.on_io(master_.get(), EPOLLIN, [this] { pump(); });
}

void Terminal::attach(Fd viewer) {
    drop_viewer();
    viewer_ = std::move(viewer);
    viewer_watch_ = loop_.on_io(viewer_.get(), EPOLLIN, [this] { pump(); });
    unseen_ = scrollback_.size();
    pump();
}

void Terminal::show_remark(const std::string& text) {
    show(format("\r\ncorral: {}\r\n", text));
    pump();
}

void Terminal::finish(std::vector<std::string> remarks, EventLoop::Callback done) {
    remarks_ = std::move(remarks);
    done_ = std::move(done);
    task_side_.reset();
    // The log has it all, so a viewer on a dead connection must not hold the step's CPUs.
    if (detached_)
        last_call_ = loop_.after(2s, done_);
    pump();
}

void Terminal::drop_viewer() {
    viewer_watch_.reset();
    viewer_.reset();
}

void Terminal::read_output() {
    char data[largest_terminal_packet];
    const ssize_t count = read(master_.get(), data, sizeof data);
    if (count <= 0) {
        // Whoever else still has the terminal open is not waited for.
        output_ended_ = done_ != nullptr;
        for (const std::string& remark : std::exchange(remarks_, {}))
            write_log(format("\r\ncorral: {}\r\n", remark));
        return;
    }
    const std::string_view output(data, static_cast<size_t>(count));
    write_log(output);
    show(output);
}

void Terminal::write_log(std::string_view output) {
    try {
        if (log_ >= 0)
            write_all(log_, output);
    } catch (const Error& error) {
        log_ = -1;
        failed_("cannot write the terminal's output file: " + describe_errno(error.error_number()));
    }
}

void Terminal::show(std::string_view output) {
    scrollback_ += output;
    if (scrollback_.size() > 3 * scrollback_size)
        scrollback_.erase(0, scrollback_size);
    unseen_ = std::min(unseen_ + output.size(), scrollback_.size());
}

void Terminal::serve_viewer() {
    Delivery state = Delivery::Done;
    while (unseen_ > 0 && state == Delivery::Done) {
        const auto piece = std::string_view(scrollback_)
                               .substr(scrollback_.size() - unseen_, largest_terminal_packet);
        state = send_packet(viewer_.get(), piece);
        unseen_ -= state == Delivery::Done ? piece.size() : 0;
    }
    Packet packet;
    if (state != Delivery::Closed && keys_.empty())
        state = receive_packet(viewer_.get(), largest_terminal_packet, packet);
    if (state == Delivery::Closed)
        return drop_viewer();
    if (winsize size{}; packet.data.starts_with('W') && packet.data.size() == 1 + sizeof size) {
        std::memcpy(&size, packet.data.data() + 1, sizeof size);
        ioctl(master_.get(), TIOCSWINSZ, &size);
    } else if (packet.data.starts_with('D')) {
        keys_ = packet.data.substr(1);
    }
}

void Terminal::pump() {
    const auto wants_output = [this] {
        return !output_ended_ && (detached_ || !viewer_ || unseen_ < scrollback_size);
    };
    do {
        if (wants_output())
            read_output();
        if (viewer_)
            serve_viewer();
    } while (done_ && wants_output());
    if (!keys_.empty()) {
        const ssize_t count = write(master_.get(), keys_.data(), keys_.size());
        keys_.erase(0, done_ ? keys_.size() : static_cast<size_t>(std::max<ssize_t>(count, 0)));
    }
    if (output_ended_ && (!viewer_ || unseen_ == 0))
        return done_();
    master_watch_.set_events((wants_output() ? EPOLLIN : 0U) | (keys_.empty() ? 0U : EPOLLOUT));
    if (viewer_)
        viewer_watch_.set_events((keys_.empty() ? EPOLLIN : 0U) | (unseen_ > 0 ? EPOLLOUT : 0U));
}

} // namespace corral
