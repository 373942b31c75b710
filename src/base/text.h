// Splitting and parsing text, and making other people's bytes safe to show.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace corral {

std::string_view trim(std::string_view text);
bool is_utf8(std::string_view bytes);
std::string lowercase(std::string_view text);
std::string uppercase(std::string_view text);

/// Keeps empty pieces: "a,,b" gives three.
std::vector<std::string> split(std::string_view text, char separator);
/// The pieces between runs of white space.
std::vector<std::string> words(std::string_view text);
/// What comes before and after the first separator; without one, all of it and "".
std::pair<std::string_view, std::string_view> cut(std::string_view text, char separator);
/// What follows the prefix on the first line that begins with it, trimmed; or "".
std::string fact_among(std::string_view lines, std::string_view prefix);
std::string join(const std::vector<std::string>& pieces, std::string_view separator);

/// The whole text as a number that fits, or nothing.
template <class Integer>
std::optional<Integer> to_integer(std::string_view text, int base = 10) {
    Integer value{};
    const char* end = text.data() + text.size();
    const auto parsed = std::from_chars(text.data(), end, value, base);
    if (parsed.ec != std::errc() || parsed.ptr != end)
        return std::nullopt;
    return value;
}

/// A whole number within bounds, or an error that states them.
int parse_count(std::string_view text, int least, int most);
/// Takes a number like "-1.5" off the front of the text.
std::optional<double> take_decimal(std::string_view& text);
bool parse_boolean(std::string_view text);

/// Valid UTF-8 on one line: control characters, bidirectional overrides and stray bytes are
/// written as \n or \x1b. Applying it twice changes nothing more.
std::string printable(std::string_view bytes);
/// Printable text cut to `width` characters, ending in "…" if it was longer.
std::string ellipsize(std::string_view text, size_t width);

/// One word for a POSIX shell, quoted only if it needs it.
std::string shell_quote(std::string_view word);
std::string shell_join(const std::vector<std::string>& command);

/// The strings as execve() wants them. They must outlive the result.
std::vector<char*> to_argv(const std::vector<std::string>& strings);

/// "1 task", "2 tasks".
std::string count_of(size_t count, std::string_view noun);

} // namespace corral
