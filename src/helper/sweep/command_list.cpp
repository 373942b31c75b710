#include "helper/sweep/command_list.h"

#include "base/text.h"
#include "protocol/sweep.h"

namespace corral::sweep {

void CommandList::add(std::string_view data) {
    ended_ = data.empty();
    buffer_.erase(0, std::exchange(at_, 0)).append(ended_ ? "\n" : data);
}

std::optional<std::string> CommandList::next() {
    for (;;) {
        const size_t end = buffer_.find('\n', at_);
        std::string_view line =
            without_byte_order_mark(std::string_view(buffer_).substr(at_, end - at_));
        const size_t with_returns = line.size();
        while (line.ends_with('\r'))
            line.remove_suffix(1);
        // One carriage return is the line's ending; any more count towards its length.
        if (line.size() > longest_command || with_returns > longest_command + 1)
            fail(ErrorKind::LimitExceeded, "line {} is longer than {} bytes", lines_ + 1,
                 longest_command);
        if (end == std::string::npos)
            return std::nullopt;
        require_plain_line(line, lines_ + 1);
        at_ = end + 1;
        ++lines_;
        if (trim(line).empty() || trim(line).starts_with('#'))
            continue;
        // Each half would run as a command of its own.
        if (const size_t backslashes = line.size() - (line.find_last_not_of('\\') + 1);
            backslashes % 2 == 1)
            fail_invalid("line {} ends in a backslash (a command cannot go on in the next line)",
                         lines_);
        return std::string(line);
    }
}

} // namespace corral::sweep
