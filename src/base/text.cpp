#include "base/text.h"

#include "base/error.h"

#include <algorithm>
#include <cstdlib>

namespace corral {
namespace {

constexpr std::string_view white_space = " \t\r\n\v\f";

bool is_continuation(char byte) {
    return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80;
}

struct CodePoint {
    char32_t code = 0;
    size_t size = 0; ///< In bytes; 0 if it is malformed.

    bool within(char32_t low, char32_t high) const { return code >= low && code <= high; }
};

CodePoint first_code_point(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text[0]);
    if (lead < 0x80)
        return {lead, 1};
    const size_t size = lead >= 0xF8   ? 0
                        : lead >= 0xF0 ? 4
                        : lead >= 0xE0 ? 3
                        : lead >= 0xC0 ? 2
                                       : 0;
    if (size == 0 || text.size() < size)
        return {};
    CodePoint point{lead & (0x7FU >> size), size};
    for (const char byte : text.substr(1, size - 1)) {
        if (!is_continuation(byte))
            return {};
        point.code = point.code << 6U | (static_cast<unsigned char>(byte) & 0x3FU);
    }
    constexpr char32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    return point.within(least[size], 0x10FFFF) && !point.within(0xD800, 0xDFFF) ? point
                                                                                : CodePoint();
}

/// Bytes in the character that starts the text, or 0 if it is malformed or unsafe to show.
size_t safe_character_size(std::string_view text) {
    const CodePoint point = first_code_point(text);
    const bool is_control = point.code < 0x20 || point.within(0x7F, 0x9F);
    const bool refused_by_dbus = point.within(0xFDD0, 0xFDEF) || (point.code & 0xFFFEU) == 0xFFFE;
    const bool rearranges_line = point.within(0x2028, 0x202E) || point.within(0x2066, 0x2069);
    return is_control || refused_by_dbus || rearranges_line ? 0 : point.size;
}

std::string shift_case(std::string_view text, char from, char to) {
    std::string result(text);
    for (char& letter : result)
        if (letter >= from && letter < from + 26)
            letter = static_cast<char>(letter - from + to);
    return result;
}

} // namespace

std::string_view trim(std::string_view text) {
    const size_t first = text.find_first_not_of(white_space);
    if (first == std::string_view::npos)
        return {};
    return text.substr(first, text.find_last_not_of(white_space) - first + 1);
}

bool is_utf8(std::string_view bytes) {
    while (!bytes.empty()) {
        const size_t size = first_code_point(bytes).size;
        if (size == 0)
            return false;
        bytes.remove_prefix(size);
    }
    return true;
}

std::string lowercase(std::string_view text) {
    return shift_case(text, 'A', 'a');
}

std::string uppercase(std::string_view text) {
    return shift_case(text, 'a', 'A');
}

std::vector<std::string> split(std::string_view text, char separator) {
    std::vector<std::string> pieces;
    for (;;) {
        const size_t end = text.find(separator);
        pieces.emplace_back(text.substr(0, end));
        if (end == std::string_view::npos)
            return pieces;
        text.remove_prefix(end + 1);
    }
}

std::vector<std::string> words(std::string_view text) {
    std::vector<std::string> found;
    for (text = trim(text); !text.empty(); text = trim(text.substr(found.back().size())))
        found.emplace_back(text.substr(0, text.find_first_of(white_space)));
    return found;
}

std::pair<std::string_view, std::string_view> cut(std::string_view text, char separator) {
    const size_t at = text.find(separator);
    if (at == std::string_view::npos)
        return {text, {}};
    return {text.substr(0, at), text.substr(at + 1)};
}

std::string fact_among(std::string_view lines, std::string_view prefix) {
    for (; !lines.empty(); lines = cut(lines, '\n').second)
        if (lines.starts_with(prefix))
            return std::string(trim(cut(lines, '\n').first.substr(prefix.size())));
    return {};
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
    std::string text;
    for (size_t i = 0; i < pieces.size(); ++i)
        text.append(i ? separator : "").append(pieces[i]);
    return text;
}

int parse_count(std::string_view text, int least, int most) {
    const auto value = to_integer<int>(trim(text));
    if (!value || *value < least || *value > most)
        fail_invalid("\"{}\" is not a whole number from {} to {}", text, least, most);
    return *value;
}

std::optional<double> take_decimal(std::string_view& text) {
    // Not from_chars(), for which every program would have to load libm.
    const std::string digits(text.substr(0, text.find_first_not_of("-.0123456789")));
    char* end = nullptr;
    const double number = std::strtod(digits.c_str(), &end);
    text.remove_prefix(static_cast<size_t>(end - digits.c_str()));
    return end == digits.c_str() ? std::nullopt : std::optional(number);
}

bool parse_boolean(std::string_view text) {
    const std::string word = lowercase(trim(text));
    if (word == "yes" || word == "true" || word == "on" || word == "1")
        return true;
    if (word == "no" || word == "false" || word == "off" || word == "0")
        return false;
    fail_invalid("\"{}\" is neither yes nor no", text);
}

std::string printable(std::string_view bytes) {
    const auto unusual =
        std::ranges::find_if(bytes, [](char byte) { return byte < ' ' || byte > '~'; });
    std::string text(bytes.begin(), unusual);
    bytes.remove_prefix(text.size());
    while (!bytes.empty()) {
        const size_t size = safe_character_size(bytes);
        if (size > 0)
            text += bytes.substr(0, size);
        else if (bytes[0] == '\n')
            text += "\\n";
        else if (bytes[0] == '\t')
            text += "\\t";
        else
            text += format("\\x{:02x}", static_cast<unsigned char>(bytes[0]));
        bytes.remove_prefix(std::max<size_t>(size, 1));
    }
    return text;
}

std::string ellipsize(std::string_view text, size_t width) {
    if (text.size() - static_cast<size_t>(std::ranges::count_if(text, is_continuation)) <= width)
        return std::string(text);
    size_t end = 0;
    for (size_t kept = 1; kept < width; ++kept)
        while (++end < text.size() && is_continuation(text[end])) {
        }
    return std::string(text.substr(0, end)) + "…";
}

std::string shell_quote(std::string_view word) {
    constexpr std::string_view plain =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@%";
    if (!word.empty() && word.find_first_not_of(plain) == std::string_view::npos)
        return std::string(word);
    return "'" + join(split(word, '\''), "'\\''") + "'";
}

std::string shell_join(const std::vector<std::string>& command) {
    std::vector<std::string> quoted(command.size());
    std::transform(command.begin(), command.end(), quoted.begin(), shell_quote);
    return join(quoted, " ");
}

std::vector<char*> to_argv(const std::vector<std::string>& strings) {
    std::vector<char*> pointers(strings.size() + 1);
    std::transform(strings.begin(), strings.end(), pointers.begin(),
                   [](const std::string& string) { return const_cast<char*>(string.c_str()); });
    return pointers;
}

std::string count_of(size_t count, std::string_view noun) {
    return format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

} // namespace corral
