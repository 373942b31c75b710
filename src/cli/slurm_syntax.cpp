#include "cli/slurm_syntax.h"

#include "base/limit_text.h"
#include "base/text.h"
#include "base/variables.h"
#include "cli/options.h"
#include "job/signal_names.h"

#include <algorithm>
#include <climits>
#include <ctime>

namespace corral::cli {
namespace {

tm local_time(Usec moment) {
    const time_t seconds = moment / 1s;
    tm local{};
    localtime_r(&seconds, &local);
    return local;
}

std::string clock_for_name(const std::string& word) {
    for (const auto& [name, clock] : {std::pair{"midnight", "00:00"},
                                      {"elevenses", "11:00"},
                                      {"noon", "12:00"},
                                      {"fika", "15:00"},
                                      {"teatime", "16:00"}})
        if (word == name)
            return clock;
    return word;
}

Usec moment_of(tm& local) {
    local.tm_isdst = -1;
    return std::chrono::seconds(mktime(&local));
}

/// RFC 3339, and what "date -I" prints. A fraction of a second is dropped.
std::optional<Usec> parse_zoned_moment(std::string text) {
    if (const size_t point = text.find('.'); point != std::string::npos)
        text.erase(point, text.find_first_not_of("0123456789", point + 1) - point);
    for (const char* pattern : {"%FT%T %z", "%F %T %z", "%FT%R %z", "%F %R %z"}) {
        tm given{};
        const char* end = strptime(text.c_str(), pattern, &given);
        if (!end || *end != '\0' || given.tm_year < 70 || given.tm_year > 1000)
            continue;
        const int day = given.tm_mday;
        const long offset = given.tm_gmtoff;
        if (const time_t seconds = timegm(&given); given.tm_mday == day)
            return std::chrono::seconds(seconds - offset);
    }
    return std::nullopt;
}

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
    // R concerns reservations, of which there are none.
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

Usec midnight(Usec moment, int days) {
    tm local = local_time(moment);
    local.tm_hour = local.tm_min = local.tm_sec = 0;
    local.tm_mday += days;
    return moment_of(local);
}

Usec parse_moment(std::string_view text, Usec now) {
    const std::string input = clock_for_name(lowercase(trim(text)));
    if (input == "now")
        return now;
    if (input.starts_with("now-") || input.starts_with("now+"))
        return now + parse_time_span(input.substr(4)) * (input[3] == '-' ? -1 : 1);
    if (input.ends_with(" ago") || input.starts_with('-'))
        return now - parse_time_span(input.starts_with('-') ? input.substr(1)
                                                            : input.substr(0, input.size() - 4));
    if (const auto moment = parse_zoned_moment(uppercase(input)))
        return *moment;
    if (input == "today" || input == "yesterday" || input == "tomorrow")
        return midnight(now, input == "yesterday" ? -1 : input == "tomorrow" ? 1 : 0);

    // Slurm's MMDD and MMDDYY have all their digits; strptime would take "125" too.
    if (is_bare_number(input) && (input.size() == 4 || input.size() == 6))
        return parse_moment(format("{}/{}{}{}", input.substr(0, 2), input.substr(2, 2),
                                   input.size() == 6 ? "/" : "", input.substr(4)),
                            now);
    for (const char* pattern : {"%Y-%m-%dt%H:%M:%S",
                                "%Y-%m-%d %H:%M:%S",
                                "%Y-%m-%dt%H:%M",
                                "%Y-%m-%d %H:%M",
                                "%Y-%m-%d-%H:%M:%S",
                                "%Y-%m-%d-%H:%M",
                                "%Y-%m-%d",
                                "%H:%M:%S",
                                "%H:%M",
                                "%I:%M:%S %p",
                                "%I:%M %p",
                                "%I %p",
                                "%m/%d/%y-%H:%M:%S",
                                "%m/%d/%y-%H:%M",
                                "%m/%d-%H:%M:%S",
                                "%m/%d-%H:%M",
                                "%m/%d/%y",
                                "%m/%d",
                                "%m.%d.%y",
                                "%m.%d"}) {
        tm local = local_time(midnight(now));
        const char* end = strptime(input.c_str(), pattern, &local);
        if (!end || *end != '\0' || local.tm_year < 70 || local.tm_year > 1000)
            continue;
        // mktime would make February 30th a day in March.
        const int day = local.tm_mday;
        if (const Usec moment = moment_of(local); local.tm_mday == day)
            return moment;
    }
    fail_invalid(
        "\"{}\" is not a moment (write it like 2026-03-01, 2026-03-01T14:00, today or now-7days)",
        text);
}

Usec parse_future_moment(std::string_view text, Usec now) {
    const std::string input = clock_for_name(lowercase(trim(text)));
    for (const char* pattern : {"%H:%M:%S", "%H:%M", "%I:%M:%S %p", "%I:%M %p", "%I %p"}) {
        tm local = local_time(midnight(now));
        if (const char* end = strptime(input.c_str(), pattern, &local); !end || *end != '\0')
            continue;
        if (moment_of(local) < now - now % 1min)
            ++local.tm_mday;
        return moment_of(local);
    }
    return parse_moment(input, now);
}

int parse_nice(std::string_view text) {
    return parse_count(text.starts_with('+') ? text.substr(1) : text, -INT_MAX, INT_MAX);
}

/// Split at commas, but not within a value that stands in quotes, which are taken off.
static std::vector<std::string> export_items(std::string_view text) {
    std::vector<std::string> items;
    for (std::string rest = std::string(text) + ","; !rest.empty();) {
        size_t end = rest.find(',');
        const size_t value = rest.find_first_of("=,") + 1;
        const bool quoted = value <= end && (rest[value] == '"' || rest[value] == '\'');
        const size_t close =
            quoted ? rest.find(std::string{rest[value], ','}, value + 1) : std::string::npos;
        if (close != std::string::npos) {
            rest.erase(close, 1).erase(value, 1);
            end = close - 1;
        }
        if (value > end && std::isdigit(static_cast<unsigned char>(rest[0])))
            throw BadValue("export",
                           format("\"{}\" is no variable's name (for a value with commas, write "
                                  "--export='ALL,NAME=\"a,b\"')",
                                  rest.substr(0, end)));
        items.push_back(rest.substr(0, end));
        rest.erase(0, end + 1);
    }
    return items;
}

void apply_export(std::string_view text, const std::vector<std::string>& own, Context& context) {
    const std::vector<std::string> items = export_items(text);
    const auto is_all = [](const std::string& item) { return uppercase(item) == "ALL"; };
    context.login_environment = std::none_of(items.begin(), items.end(), is_all);
    context.environment = context.login_environment ? std::vector<std::string>() : own;
    for (const std::string& item : items) {
        const std::string_view name = cut(item, '=').first;
        if (name.empty() || (uppercase(item) == "NONE" && items.size() > 1))
            fail_invalid("--export takes ALL, NONE, or a list like ALL,NAME,NAME=value, not \"{}\"",
                         text);
        if (is_all(item) || uppercase(item) == "NONE")
            continue;
        if (name != item)
            set_variable(context.environment, name, cut(item, '=').second);
        else if (const auto value = find_variable(own, name))
            set_variable(context.environment, name, *value);
        else
            unset_variable(context.environment, name);
    }
}

std::string format_clock(Usec duration) {
    const std::string clock = format("{:02}:{:02}:{:02}", duration % 24h / 1h, duration % 1h / 1min,
                                     duration % 1min / 1s);
    return duration < 24h ? clock : format("{}-{}", duration / 24h, clock);
}

} // namespace corral::cli
