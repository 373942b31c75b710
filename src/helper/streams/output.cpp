#include "helper/streams/output.h"

#include "base/fd.h"
#include "base/text.h"
#include "job/events.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

namespace corral {
namespace {

/// A full pipe's lines, with their labels, no longer fit a pipe of the usual size.
constexpr size_t usual_pipe_size = 64 << 10;

} // namespace

void LabelledSink::write(int rank, std::string_view text) {
    const std::string label = format("{:>{}}: ", rank, width_);
    buffer_.assign(mid_line_ && mid_line_ != rank ? "\n" : "");
    for (bool continues = mid_line_ == rank; !text.empty(); continues = false) {
        const size_t length = std::min(text.find('\n'), text.size() - 1) + 1;
        if (!continues)
            buffer_ += label;
        buffer_.append(text.data(), length);
        text.remove_prefix(length);
    }
    mid_line_ = buffer_.ends_with('\n') ? std::nullopt : std::optional(rank);
    if (buffer_.size() > usual_pipe_size && !std::exchange(widened_, true))
        widen_pipe(fd_);
    write_all(fd_, buffer_);
}

void JournalSink::write(int rank, std::string_view text) {
    // Short enough for one journal field even if every byte has to be escaped.
    constexpr size_t longest_entry = 1024;
    Record about;
    about.id = step_;
    about.uid = getuid();
    while (!text.empty()) {
        size_t length = std::min({text.find('\n'), text.size(), longest_entry});
        // Not in the middle of a UTF-8 character.
        for (int back = 0; back < 3 && length < text.size() && (text[length] & 0xC0) == 0x80;
             ++back)
            --length;
        event::about(about, event::output, text.substr(0, length))
            .field("CORRAL_PROCID", std::to_string(rank))
            .field("CORRAL_STREAM", is_stderr_ ? "stderr" : "stdout")
            .send();
        text.remove_prefix(length + (text.substr(length).starts_with('\n') ? 1 : 0));
    }
}

void LineBuffer::add(std::string_view data) {
    const size_t whole = data.rfind('\n') + 1;
    if (whole > 0) {
        sink_.write(rank_,
                    held_.empty() ? data.substr(0, whole) : held_.append(data.substr(0, whole)));
        held_.clear();
    }
    held_ += data.substr(whole);
    mid_line_ = !data.ends_with('\n');
    if (held_.size() >= longest_held)
        sink_.write(rank_, std::exchange(held_, {}));
}

void LineBuffer::finish() {
    if (mid_line_)
        add("\n");
}

} // namespace corral
