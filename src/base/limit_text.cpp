#include "base/limit_text.h"

#include "base/text.h"

namespace corral {

bool means_no_limit(std::string_view text) {
    const std::string word = lowercase(trim(text));
    return word == "infinity" || word == "infinite" || word == "unlimited";
}

bool is_bare_number(std::string_view text) {
    return !trim(text).empty() && trim(text).find_first_not_of("0123456789.") == std::string::npos;
}

std::optional<Usec> parse_span_limit(std::string_view text, std::string_view bare_unit) {
    if (means_no_limit(text))
        return std::nullopt;
    const Usec span =
        parse_time_span(std::string(text).append(is_bare_number(text) ? bare_unit : ""));
    return span == 0us ? std::nullopt : std::optional(span);
}

} // namespace corral
