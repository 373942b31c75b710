#include "energy/settings.h"

#include "base/config_file.h"
#include "base/error.h"
#include "base/text.h"

#include <algorithm>

namespace corral::energy {
namespace {

bool contains(const std::vector<std::string>& names, const std::string& name) {
    return std::find(names.begin(), names.end(), name) != names.end();
}

void set_sources(Settings& settings, std::string text, const std::vector<std::string>& kinds) {
    std::replace(text.begin(), text.end(), ',', ' ');
    const std::vector<std::string> listed = words(text.empty() ? "auto" : text);
    settings.sources.clear();
    settings.named.clear();
    if (listed == std::vector<std::string>{"none"})
        return;
    const auto add = [&](const std::string& kind) {
        if (!contains(listed, "-" + kind) && !contains(settings.sources, kind))
            settings.sources.push_back(kind);
    };
    for (const std::string& word : listed) {
        if (word == "auto") {
            for (const std::string& kind : kinds)
                if (!contains(listed, kind))
                    add(kind);
        } else if (contains(kinds, word)) {
            add(word);
            settings.named.push_back(word);
        } else if (!word.starts_with('-') || !contains(kinds, word.substr(1))) {
            fail_invalid("\"{}\" is not one of auto, {}", word, join(kinds, ", "));
        }
    }
    if (settings.sources.empty())
        fail_invalid("this leaves no meter (write \"auto -sdr\" to leave one out, or \"none\")");
}

Usec parse_interval(const std::string& text) {
    const Usec interval = text.empty() ? Settings().interval : parse_time_span(text);
    if (interval < shortest_interval || interval > longest_interval)
        fail_invalid("\"{}\" is not between {} and {}", text, format_duration(shortest_interval),
                     format_duration(longest_interval));
    return interval;
}

std::string parse_root(const std::string& text) {
    if (!text.empty() && !text.starts_with('/'))
        fail_invalid("\"{}\" is not an absolute path", text);
    return text.empty() ? Settings().sysfs : text;
}

} // namespace

Settings Settings::load(const std::string& directory, const std::vector<std::string>& kinds) {
    Settings settings;
    settings.sources = kinds;
    using Text = const std::string&;
    read_config(directory, "Energy",
                {{"Sources", [&](Text text) { set_sources(settings, text, kinds); }},
                 {"IntervalSec", [&](Text text) { settings.interval = parse_interval(text); }},
                 {"SysfsRoot", [&](Text text) { settings.sysfs = parse_root(text); }},
                 {"SDRSensor", [&](Text text) { settings.sdr_sensor = text; }}});
    return settings;
}

} // namespace corral::energy
