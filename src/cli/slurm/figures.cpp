#include "cli/slurm/figures.h"

#include "base/error.h"
#include "base/format.h"
#include "base/paths.h"
#include "base/text.h"
#include "cli/screen.h"
#include "cli/slurm_syntax.h"

#include <grp.h>
#include <pwd.h>

#include <cmath>
#include <map>

namespace corral::cli::slurm {
namespace {

constexpr std::string_view unit_letters = " KMGTP";

std::string in_units(double count, size_t unit, const Units& units) {
    if (count == 0)
        return "0";
    const size_t wanted = units.fixed ? unit_letters.find(*units.fixed) : unit;
    for (; unit > wanted; --unit)
        count *= 1024;
    for (; unit < wanted || (!units.fixed && !units.raw && unit + 1 < unit_letters.size() &&
                             count >= 1024 && count / 512 == std::floor(count / 512));
         ++unit)
        count /= 1024;
    return format("{:.{}f}{}", count, count == std::floor(count) ? 0 : 2,
                  trim(unit_letters.substr(unit, 1)));
}

} // namespace

std::string short_clock(Usec duration) {
    if (duration >= 24h)
        return format_clock(duration);
    const std::string seconds = format(":{:02}", duration % 1min / 1s);
    return duration >= 1h ? format("{}:{:02}{}", duration / 1h, duration % 1h / 1min, seconds)
                          : format("{}{}", duration / 1min, seconds);
}

std::string cpu_time(Usec duration) {
    return duration >= 1h || duration == 0us ? format_clock(duration)
                                             : format("{:02}:{:02}.{:03}", duration / 1min,
                                                      duration % 1min / 1s, duration % 1s / 1ms);
}

std::string date_or(std::optional<Usec> moment, const char* absent) {
    const std::string pattern = environment_or("SLURM_TIME_FORMAT", "");
    if (!moment)
        return absent;
    return pattern.find('%') == std::string::npos ? format_time(*moment)
                                                  : format_time(*moment, pattern.c_str());
}

std::string mebibytes(Bytes size, const Units& units) {
    const int64_t whole = size.count() / mebibyte.count();
    return in_units(static_cast<double>(whole), 2, units);
}

std::string bytes(Bytes size, const Units& units) {
    return in_units(static_cast<double>(size.count()), 0, units);
}

std::string padded(std::string_view text, size_t width, bool to_right) {
    const std::string blanks(width - std::min(width, display_width(text)), ' ');
    return to_right ? blanks + std::string(text) : std::string(text) + blanks;
}

const Owner& owner(uid_t uid) {
    static std::map<uid_t, Owner> known;
    if (const auto found = known.find(uid); found != known.end())
        return found->second;
    const auto entry =
        known.emplace(uid, Owner{std::to_string(uid), uid, std::to_string(uid)}).first;
    if (const passwd* user = getpwuid(uid)) {
        entry->second = {user->pw_name, user->pw_gid, std::to_string(user->pw_gid)};
        if (const group* own = getgrgid(entry->second.gid))
            entry->second.group = own->gr_name;
    }
    return entry->second;
}

} // namespace corral::cli::slurm
