#include "helper/streams/journal_pace.h"

#include "base/directory.h"
#include "base/error.h"
#include "base/text.h"

#include <algorithm>
#include <filesystem>
#include <map>

namespace corral {
namespace {

/// In the order in which systemd reads them: /etc hides /run, which hides /usr.
std::vector<std::string> journald_files(const std::string& root) {
    std::string main;
    std::map<std::string, std::string> drop_ins;
    for (const char* place : {"/usr/lib", "/usr/local/lib", "/run", "/etc"}) {
        const std::string file = root + place + "/systemd/journald.conf";
        std::error_code absent;
        if (std::filesystem::exists(file, absent))
            main = file;
        for (const auto& entry : std::filesystem::directory_iterator(file + ".d", absent))
            if (entry.path().extension() == ".conf")
                drop_ins[entry.path().filename()] = entry.path();
    }
    std::vector<std::string> files{main};
    for (const auto& [name, path] : drop_ins)
        files.push_back(path);
    return files;
}

void take_setting(JournalLimit& limit, std::string_view key, std::string_view value) {
    try {
        if (key == "RateLimitBurst")
            limit.burst = to_integer<uint32_t>(value).value_or(limit.burst);
        else if (key == "RateLimitIntervalSec" || key == "RateLimitInterval")
            limit.interval = parse_time_span(value);
    } catch (const Error&) {
        return; // journald ignores such a line too.
    }
}

} // namespace

JournalLimit JournalLimit::read(const std::string& root) {
    JournalLimit limit;
    for (const std::string& file : journald_files(root))
        for (const std::string& line : split(read_file(file).value_or(""), '\n'))
            take_setting(limit, trim(cut(line, '=').first), trim(cut(line, '=').second));
    return limit;
}

JournalPace::JournalPace(const JournalLimit& limit) {
    if (limit.burst == 0)
        return;
    // A tenth is left for what the keeper and the tasks themselves log.
    const int64_t half = std::max<int64_t>(limit.burst * 9 / 20, 1);
    cost_ = limit.interval / half;
    allowance_ = cost_ * half;
}

bool JournalPace::has_plenty(int64_t entries, Usec now) const {
    return std::max(spent_until_ - now, 0us) + cost_ * entries <= allowance_ / 2;
}

Usec JournalPace::spend(Usec now) {
    spent_until_ = std::max(spent_until_, now) + cost_;
    return std::max(spent_until_ - now - allowance_, 0us);
}

} // namespace corral
