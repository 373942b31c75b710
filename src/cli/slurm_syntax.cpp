#include "cli/slurm_syntax.h"

#include "base/limit_text.h"
#include "base/text.h"
#include "job/signal_names.h"

#include <algorithm>
#include <climits>

namespace corral::cli {
namespace {

/// Whether the next letter begins the value of a variable, as in --export=ALL,NAME=.
bool awaits_exported_value(const std::vector<std::string>& so_far) {
    const std::string& word = so_far.back();
    const bool joined = word.starts_with("--export=");
    return word.ends_with('=') && word != "--export=" &&
           (joined || (so_far.size() > 1 && so_far[so_far.size() - 2] == "--export"));
}

} // namespace

std::vector<std::string> words_of_line(std::string_view line) {
    std::vector<std::string> found;
    bool in_word = false;
    char quote = 0;
    bool keeps_quote = false;
    for (size_t at = 0; at < line.size() && (quote || line[at] != '#'); ++at) {
        const char letter = line[at];
        const bool gap = !quote && (letter == ' ' || letter == '\t');
        if (!gap && !in_word)
            found.emplace_back();
        in_word = !gap;
        if (letter == '\\' && at + 1 < line.size()) {
            found.back() += line[++at];
        } else if (quote ? letter == quote : letter == '"' || letter == '\'') {
            keeps_quote = quote ? keeps_quote : awaits_exported_value(found);
            found.back().append(keeps_quote ? 1 : 0, letter);
            quote = quote ? '\0' : letter;
        } else if (!gap) {
            found.back() += letter;
        }
    }
    if (quote)
        fail_invalid("a quote ({}) is not closed", quote);
    return found;
}

Usec parse_time_limit(std::string_view text) {
    return parse_span_limit(lowercase(text), "min").value_or(0us);
}

Warning parse_warning(std::string_view text) {
    Warning warning;
    // R asks for it before the end of a reservation too, to which a job's limit is cut anyway.
    const std::string flags = uppercase(cut(text, ':').first);
    const bool has_flags =
        flags.size() < text.size() && flags.find_first_not_of("BR") == std::string::npos;
    warning.to_leader = has_flags && flags.find('B') != std::string::npos;
    const auto [name, lead] = cut(has_flags ? cut(text, ':').second : text, '@');
    warning.signal = parse_signal(name);
    if (text.find('@') != std::string_view::npos)
        warning.lead = parse_time_span(lead);
    return warning;
}

int parse_nice(std::string_view text) {
    return parse_count(text.starts_with('+') ? text.substr(1) : text, -INT_MAX, INT_MAX);
}

std::string format_clock(Usec duration) {
    const std::string clock = format("{:02}:{:02}:{:02}", duration % 24h / 1h, duration % 1h / 1min,
                                     duration % 1min / 1s);
    return duration < 24h ? clock : format("{}-{}", duration / 24h, clock);
}

} // namespace corral::cli
