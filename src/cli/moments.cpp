#include "cli/moments.h"

#include "base/error.h"
#include "base/text.h"

#include <ctime>
#include <tuple>

namespace corral::cli {
namespace {

tm local_time(Usec moment) {
    const time_t seconds = moment / 1s;
    tm local{};
    localtime_r(&seconds, &local);
    return local;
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

/// now+2hours, 2h ago, -2h, and Slurm's seconds since 1970.
std::optional<Usec> parse_counted_moment(const std::string& input, Usec now) {
    if (const auto seconds =
            input.starts_with("uts") ? to_integer<uint32_t>(input.substr(3)) : std::nullopt)
        return std::chrono::seconds(*seconds);
    if (input.ends_with(" ago"))
        return now - parse_time_span(input.substr(0, input.size() - 4));
    const std::string_view offset =
        trim(std::string_view(input).substr(input.starts_with("now") ? 3 : 0));
    if (input == "now")
        return now;
    if (offset.starts_with('-') || (offset.starts_with('+') && input.starts_with("now")))
        return now + parse_time_span(offset.substr(1)) * (offset[0] == '-' ? -1 : 1);
    return std::nullopt;
}

/// A date and a time of day, in either order. Each may be missing.
class Calendar {
public:
    Calendar(std::string input, Usec now) : rest_(std::move(input)), now_(now) {
        for (; !rest_.empty(); rest_.erase(0, 1))
            if ((has_clock_ || !(has_clock_ = take_clock())) &&
                (has_date_ || !(has_date_ = take_date())) && !is_gap(rest_.c_str()))
                break;
    }

    std::optional<Usec> moment(bool is_future) const {
        if (!rest_.empty() || (!has_clock_ && !has_date_) || time_.tm_year < 70 ||
            time_.tm_year > 1000)
            return std::nullopt;
        tm local = time_;
        const bool has_passed = moment_of(local) < now_ - now_ % 1min;
        local = time_;
        if (!has_date_) {
            local.tm_mday += is_future && has_passed ? 1 : 0;
            return moment_of(local);
        }
        if (!has_year_ && (is_future ? has_passed : time_.tm_mon > local_time(now_).tm_mon))
            local.tm_year += is_future ? 1 : -1;
        // mktime would make February 30th a day in March.
        const Usec moment = moment_of(local);
        return local.tm_mday == time_.tm_mday ? std::optional(moment) : std::nullopt;
    }

private:
    static bool is_gap(const char* text) {
        return *text == '\0' || *text == ' ' || *text == '-' || *text == 't';
    }

    bool take(const char* pattern) {
        tm read = time_;
        const char* const end = strptime(rest_.c_str(), pattern, &read);
        if (!end || !is_gap(end))
            return false;
        time_ = read;
        rest_.erase(0, static_cast<size_t>(end - rest_.c_str()));
        return true;
    }

    bool take_clock() {
        for (const auto& [name, hour] : {std::pair{"midnight", 0},
                                         {"elevenses", 11},
                                         {"noon", 12},
                                         {"fika", 15},
                                         {"teatime", 16}})
            if (take(name))
                return time_.tm_hour = hour, true;
        return take("%I:%M:%S %p") || take("%I:%M %p") || take("%I %p") || take("%T") || take("%R");
    }

    bool take_date() {
        for (const auto& [name, days] :
             {std::pair{"yesterday", -1}, {"today", 0}, {"tomorrow", 1}}) {
            if (!take(name))
                continue;
            const tm day = local_time(midnight(now_, days));
            std::tie(time_.tm_year, time_.tm_mon, time_.tm_mday) =
                std::tie(day.tm_year, day.tm_mon, day.tm_mday);
            return true;
        }
        // Slurm's MMDD and MMDDYY have all their digits; strptime would take "125" too.
        const size_t digits = std::min(rest_.find_first_not_of("0123456789"), rest_.size());
        if (take("%m/%d/%y") || take("%m.%d.%y") || (digits == 6 && take("%m%d%y")))
            return time_.tm_year = 100 + time_.tm_year % 100, true;
        if (digits == 4 ? take("%F") : take("%m/%d/%Y"))
            return true;
        has_year_ = !(take("%m/%d") || take("%m.%d") || (digits == 4 && take("%m%d")));
        return !has_year_;
    }

    std::string rest_;
    Usec now_;
    tm time_ = local_time(midnight(now_));
    bool has_clock_ = false;
    bool has_date_ = false;
    bool has_year_ = true;
};

Usec read_moment(std::string_view text, Usec now, bool is_future) {
    const std::string input = lowercase(trim(text));
    auto moment = parse_counted_moment(input, now);
    moment = moment ? moment : parse_zoned_moment(uppercase(input));
    moment = moment ? moment : Calendar(input, now).moment(is_future);
    if (!moment)
        fail_invalid("\"{}\" is not a moment (write it like 2026-03-01, 2026-03-01T14:00, today or "
                     "now-7days)",
                     text);
    return *moment;
}

} // namespace

Usec midnight(Usec moment, int days) {
    tm local = local_time(moment);
    local.tm_hour = local.tm_min = local.tm_sec = 0;
    local.tm_mday += days;
    return moment_of(local);
}

Usec parse_moment(std::string_view text, Usec now) {
    return read_moment(text, now, false);
}

Usec parse_future_moment(std::string_view text, Usec now) {
    return read_moment(text, now, true);
}

} // namespace corral::cli
