#include "base/text_file.h"

#include "base/error_code.h"
#include "base/error_place.h"
#include "base/fd.h"
#include "base/text.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

namespace corral {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

[[noreturn]] void fail_not_text(int64_t line, const char* found, ErrorCode code = {}) {
    fail(ErrorKind::InvalidArgument, code,
         "line {} holds {} (save the file as UTF-8, not UTF-16 or another encoding, with lines "
         "that end in LF)",
         line, found);
}

void require_text_line(std::string_view line, int64_t number) {
    if (line.find('\0') != std::string_view::npos)
        fail_not_text(number, "a NUL byte");
    if (line.find('\r') != std::string_view::npos)
        fail_not_text(number, "a carriage return");
    if (!is_utf8(line))
        fail_not_text(number, "bytes that are not UTF-8");
}

} // namespace

void LineReader::add(std::string_view data) {
    ended_ = data.empty();
    buffer_.erase(0, std::exchange(at_, 0)).append(ended_ ? "\n" : data);
}

std::optional<std::string> LineReader::next() {
    const size_t end = buffer_.find('\n', at_);
    std::string_view line = std::string_view(buffer_).substr(at_, end - at_);
    // On any line, since files may have been joined with cat.
    if (line.starts_with(byte_order_mark))
        line.remove_prefix(byte_order_mark.size());
    const size_t with_returns = line.size();
    while (line.ends_with('\r'))
        line.remove_suffix(1);
    // One carriage return is the line's ending; any more count towards its length.
    if (line.size() > longest_ || with_returns > longest_ + 1)
        fail(ErrorKind::LimitExceeded, "line {} is longer than {} bytes", number_ + 1, longest_);
    if (end == std::string::npos)
        return std::nullopt;
    require_text_line(line, number_ + 1);
    at_ = end + 1;
    ++number_;
    return std::string(line);
}

std::vector<std::string> text_lines(std::string_view content) {
    LineReader reader;
    reader.add(content);
    reader.add({});
    std::vector<std::string> lines;
    while (auto line = reader.next())
        lines.push_back(std::move(*line));
    return lines;
}

std::string read_named_file(const std::string& path, size_t limit) {
    const Fd file = path == "-" || path == "/dev/stdin"
                        ? Fd::duplicate(STDIN_FILENO)
                        : Fd(check(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY),
                                   "cannot read {}", path));
    return with_place(path, [&] { return read_all(file.get(), limit); });
}

void require_script_text(std::string_view script) {
    if (script.starts_with(byte_order_mark))
        fail(ErrorKind::InvalidArgument, ErrorCode::NoInterpreter,
             "the script starts with a byte order mark (save it as UTF-8 without one)");
    if (const size_t nul = script.find('\0'); nul != std::string_view::npos)
        fail_not_text(std::ranges::count(script.substr(0, nul), '\n') + 1, "a NUL byte",
                      ErrorCode::NulByte);
    if (script.find("\r\n") != std::string_view::npos)
        fail(ErrorKind::InvalidArgument, ErrorCode::DosLineEnds,
             "the script has Windows line ends, \\r\\n (convert it with dos2unix)");
    require_text_line(cut(script, '\n').first, 1);
}

void require_runnable_head(std::string_view head) {
    const std::string_view line = cut(head, '\n').first;
    const bool has_mark = (line.starts_with(byte_order_mark) &&
                           line.substr(byte_order_mark.size()).starts_with("#!")) ||
                          line.starts_with("\xFF\xFE") || line.starts_with("\xFE\xFF");
    // Only in a program's name is a carriage return sure to do harm: Perl's "-w\r" works.
    const std::string_view before = cut(line, '\r').first;
    const auto named = words(before.substr(std::min<size_t>(before.size(), 2)));
    const bool spoils_name =
        line.starts_with("#!") && before != line && !before.ends_with(' ') &&
        (named.size() == 1 || (named.size() == 2 && named[0].ends_with("/env")));
    if (has_mark || spoils_name)
        require_script_text(head.substr(0, line.size() + 1));
}

} // namespace corral
