#include "cli/screen.h"

#include "base/format.h"
#include "base/paths.h"
#include "base/text.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <cwchar>

namespace corral::cli {
namespace {

struct Character {
    size_t bytes;
    size_t columns;
};

/// Whatever the user's locale is: the text is UTF-8 in any.
Character first_character(std::string_view text) {
    if (static_cast<unsigned char>(text[0]) < 0x80)
        return {1, 1};
    static auto* const unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    auto* const usual = uselocale(unicode);
    wchar_t code = 0;
    mbstate_t state{};
    const size_t bytes = mbrtowc(&code, text.data(), text.size(), &state);
    const int columns = wcwidth(code);
    uselocale(usual);
    return bytes > text.size() ? Character{1, 1}
                               : Character{bytes, columns < 0 ? 1 : static_cast<size_t>(columns)};
}

} // namespace

std::optional<size_t> screen_width() {
    constexpr size_t narrowest = 40;
    winsize size{};
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) < 0)
        return std::nullopt;
    return std::max(narrowest, to_integer<size_t>(environment_or("COLUMNS", ""))
                                   .value_or(size.ws_col > 0 ? size.ws_col : 80));
}

size_t display_width(std::string_view text) {
    size_t width = 0;
    while (!text.empty()) {
        const Character next = first_character(text);
        width += next.columns;
        text.remove_prefix(next.bytes);
    }
    return width;
}

std::string_view first_columns(std::string_view text, size_t width) {
    size_t end = 0;
    while (end < text.size()) {
        const Character next = first_character(text.substr(end));
        if (next.columns > width)
            break;
        width -= next.columns;
        end += next.bytes;
    }
    return text.substr(0, end);
}

std::string cut_to(std::string_view text, size_t width) {
    return display_width(text) <= width ? std::string(text)
                                        : std::string(first_columns(text, width - 1)) + "…";
}

std::string filled(std::string head, std::string_view text, size_t indent, size_t width) {
    for (size_t used = display_width(head);; used = indent) {
        std::string_view line =
            first_columns(text, std::max<size_t>(width - std::min(width, used), 8));
        if (line.size() == text.size())
            return head.append(text) + "\n";
        if (const size_t blank = text.rfind(' ', line.size());
            blank != std::string_view::npos && blank > 0)
            line = text.substr(0, blank);
        head.append(line.substr(0, line.find_last_not_of(' ') + 1)).append("\n");
        text.remove_prefix(std::min(text.find_first_not_of(' ', line.size()), text.size()));
        if (text.empty())
            return head;
        head.append(indent, ' ');
    }
}

size_t help_width() {
    return std::min<size_t>(screen_width().value_or(80), 120);
}

std::string help_entry(const std::string& flag, std::string_view text) {
    constexpr size_t column = 30;
    const std::string head = "  " + flag;
    const bool fits = head.size() + 2 <= column;
    return (fits ? "" : head + "\n") +
           filled(format("{:{}}", fits ? head : "", column), text, column, help_width());
}

} // namespace corral::cli
