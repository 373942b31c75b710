#include "job/config.h"

#include "base/config_file.h"
#include "base/directory.h"
#include "base/error.h"
#include "base/text.h"
#include "job/request.h"

#include <unistd.h>

namespace corral {
namespace {

/// A setter that parses into the field, or for an empty value restores what it held at first.
template <class Field, class Parser>
std::function<void(const std::string&)> into(Field& field, Parser parse) {
    return [&field, parse, initial = field](const std::string& text) {
        field = text.empty() ? initial : Field(parse(text));
    };
}

auto span_within(Usec least, Usec most) {
    return [=](const std::string& text) {
        const Usec span = parse_time_span(text);
        if (span < least || span > most)
            fail_invalid("\"{}\" is not from {} to {}", text, format_duration(least),
                         format_duration(most));
        return span;
    };
}

auto count_within(int least, int most) {
    return [=](const std::string& text) {
        return text == "infinity" ? std::nullopt : std::optional(parse_count(text, least, most));
    };
}

std::optional<Usec> parse_limit(const std::string& text) {
    if (text == "infinity" || parse_time_span(text) == 0us)
        return std::nullopt;
    return span_within(1s, longest_duration)(text);
}

Bytes parse_memory(const std::string& text) {
    const Bytes size = Bytes::parse(text, mebibyte);
    if (size < mebibyte || size > gibibyte * 65536)
        fail_invalid("\"{}\" is not from 1M to 64T", text);
    return size;
}

std::string parse_path(const std::string& text) {
    if (!text.starts_with('/') || printable(text) != text)
        fail_invalid("\"{}\" is not an absolute path", text);
    return text.substr(0, std::max<size_t>(text.find_last_not_of('/') + 1, 1));
}

CpuSet parse_reserved(const std::string& text) {
    CpuSet reserved = CpuSet::parse(text);
    const CpuSet present =
        CpuSet::parse(read_file("/sys/devices/system/cpu/present").value_or(text));
    if (!reserved.within(present))
        fail_invalid("there is no CPU {} (this machine has {})", reserved - present, present);
    if (reserved == present)
        fail_invalid("\"{}\" leaves no CPU for jobs", text);
    return reserved;
}

} // namespace

NodeConfig NodeConfig::load(const std::string& directory, Mode mode) {
    NodeConfig config;
    JobPolicy& policy = config.policy;
    if (mode == Mode::Session)
        policy.scratch_root = format("/var/tmp/corral-{}", getuid());
    read_config(
        directory, "Node",
        {
            {"KillWaitSec", into(policy.kill_wait, span_within(0s, 24h))},
            {"UnkillableTimeoutSec", into(policy.unkillable_timeout, span_within(1s, 24h))},
            {"HookTimeoutSec", into(policy.hook_timeout, span_within(1s, 24h))},
            {"Prolog", into(policy.prolog, parse_path)},
            {"Epilog", into(policy.epilog, parse_path)},
            {"ScratchDirectory", into(policy.scratch_root, parse_path)},
            {"ReservedCPUs", into(config.reserved_cpus, parse_reserved)},
            {"ConfineLogins", into(config.confine_logins, parse_boolean)},
            {"DefaultMemPerCPU", into(config.default_memory_per_cpu, parse_memory)},
            {"DefaultTimeSec", into(config.default_time, parse_limit)},
            {"MaxTimeSec", into(config.max_time, parse_limit)},
            {"MaxCPUsPerUser", into(config.max_cpus_per_user, count_within(1, CpuSet::capacity))},
            {"MaxGPUsPerUser", into(config.max_gpus_per_user, count_within(0, 1024))},
            {"MaxPidsPerJob", into(config.max_pids_per_job, count_within(16, most_pids))},
            {"DrainHook", into(config.drain_hook, parse_path)},
            {"HistoryMaxAgeSec", into(config.history_max_age, parse_limit)},
        });
    if (config.confine_logins && config.reserved_cpus.empty())
        fail_invalid("{}: ConfineLogins=yes needs ReservedCPUs=, the CPUs that logins keep",
                     directory);
    if (config.default_time && config.max_time && config.default_time > config.max_time)
        fail_invalid("{}: DefaultTimeSec= is above MaxTimeSec=", directory);
    return config;
}

} // namespace corral
