#include "job/config.h"

#include "base/config_file.h"
#include "base/directory.h"
#include "base/error.h"
#include "base/limit_text.h"
#include "base/text.h"
#include "job/index_set.h"
#include "job/request.h"

#include <unistd.h>

#include <algorithm>
#include <climits>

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
        return means_no_limit(text) ? std::nullopt : std::optional(parse_count(text, least, most));
    };
}

std::optional<Usec> parse_limit(const std::string& text) {
    if (!parse_span_limit(text, "s"))
        return std::nullopt;
    return span_within(1s, longest_duration)(text);
}

/// Deleted records cannot be brought back, so a short age counts only if its unit is beyond doubt:
/// "90" may have been meant as days, "6m" as months and "24:00" as hours.
void set_history_max_age(NodeConfig& config, const std::string& text) {
    config.warning.reset();
    config.history_max_age = text.empty() ? std::nullopt : parse_limit(text);
    const bool doubtful = text.find_first_not_of("0123456789.:- \tm") == std::string::npos;
    if (!doubtful || config.history_max_age.value_or(24h) >= 24h)
        return;
    config.warning =
        format("HistoryMaxAgeSec={} is not applied, and all records are kept: it "
               "would delete those older than {}. Give it a unit, as in 90d, 6month or 90s",
               text, format_duration(*config.history_max_age));
    config.history_max_age.reset();
}

std::optional<Bytes> parse_memory(const std::string& text) {
    if (means_no_limit(text))
        return std::nullopt;
    const Bytes size = Bytes::parse(text, mebibyte);
    if (size < mebibyte || size > gibibyte * 65536)
        fail_invalid("\"{}\" is not from 1M to 64T", text);
    return size;
}

Bytes parse_reserve(const std::string& text) {
    const Bytes size = Bytes::parse(text, mebibyte);
    if (size > mebibyte * (sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) >> 20) - mebibyte)
        fail_invalid("\"{}\" leaves no memory for jobs", text);
    return size;
}

std::string parse_path(const std::string& text) {
    const bool has_comment =
        text.find(" #") != std::string::npos || text.find(" ;") != std::string::npos;
    if (!text.starts_with('/') || printable(text) != text || has_comment)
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

std::vector<std::string> parse_names(const std::string& text) {
    if (text.find_first_of("#;\"'") != std::string::npos)
        fail_invalid("\"{}\" is not a list of names with commas or spaces between them", text);
    return words(join(split(text, ','), " "));
}

double parse_weight(const std::string& text) {
    std::string_view rest = text;
    const double weight = take_decimal(rest).value_or(0);
    if (!rest.empty() || weight < 0.001 || weight > 1000)
        fail_invalid("\"{}\" is not a number from 0.001 to 1000", text);
    return weight;
}

Amounts parse_license_list(const std::string& text) {
    if (text.find('*') != std::string::npos)
        fail_invalid("a licence's count follows a colon, like ansys:4");
    return parse_licenses(join(parse_names(text), ","));
}

/// Calls back with the key, the member and the parser of each.
void each_limit(auto&& visit) {
    visit("DefaultMemPerCPU", &UserLimits::default_memory_per_cpu, parse_memory);
    visit("DefaultTimeSec", &UserLimits::default_time, parse_limit);
    visit("MaxTimeSec", &UserLimits::max_time, parse_limit);
    visit("MaxCPUsPerUser", &UserLimits::max_cpus, count_within(1, CpuSet::capacity));
    visit("MaxGPUsPerUser", &UserLimits::max_gpus, count_within(0, 1024));
    visit("MaxMemPerUser", &UserLimits::max_memory, parse_memory);
    visit("MaxJobsPerUser", &UserLimits::max_jobs, count_within(0, INT_MAX));
    visit("Weight", &UserLimits::weight, parse_weight);
    visit("IdleGPUSec", &UserLimits::idle_gpu_time, parse_limit);
    visit("IdleGPUAction", &UserLimits::idle_gpu_action, parse_enum<IdleAction>);
    visit("MaxPidsPerJob", &UserLimits::max_pids_per_job, count_within(16, most_pids));
    visit("MaxWaitingJobsPerUser", &UserLimits::max_waiting_jobs, count_within(0, INT_MAX));
}

Setters setters_of(UserLimits& section) {
    Setters setters;
    each_limit([&](const std::string& key, auto member, auto parse) {
        setters[key] = [=, &section](const std::string& text) {
            section.keys.erase(key);
            section.*member = UserLimits().*member;
            if (text.empty())
                return;
            section.*member = parse(text);
            section.keys.insert(key);
        };
    });
    return setters;
}

Partition unconfigured_partition(std::string name) {
    const bool preemptible = name == scavenger_partition;
    return {.name = std::move(name), .preemptible = preemptible};
}

Setters setters_of(Partition& partition) {
    Setters setters = setters_of(partition.limits);
    for (const char* key : {"Weight", "IdleGPUSec", "IdleGPUAction"})
        setters.erase(key);
    const auto take = [&](const char* key, auto member, auto parse) {
        setters[key] = [=, &partition](const std::string& text) {
            partition.*member = unconfigured_partition(partition.name).*member;
            if (!text.empty())
                partition.*member = parse(text);
        };
    };
    take("Default", &Partition::is_default, parse_boolean);
    take("Priority", &Partition::priority,
         [](const std::string& text) { return parse_count(text, 0, Partition::highest_priority); });
    take("AllowGroups", &Partition::allowed_groups, [](const std::string& text) {
        return text == "ALL" ? std::vector<std::string>() : parse_names(text);
    });
    take("Preemptible", &Partition::preemptible, parse_boolean);
    take("GraceSec", &Partition::grace, span_within(0s, 24h));
    take("MaxCPUs", &Partition::max_cpus, count_within(1, CpuSet::capacity));
    take("MaxGPUs", &Partition::max_gpus, count_within(0, 1024));
    return setters;
}

Partition& section_of_partition(NodeConfig& config, const std::string& name) {
    constexpr size_t most_partitions = 64;
    const auto known = std::ranges::find(config.partitions, name, &Partition::name);
    if (known != config.partitions.end())
        return *known;
    require_plain_name("a partition", name);
    if (config.partitions.size() == most_partitions)
        fail_invalid("there may be {} partitions at the most", most_partitions);
    return config.partitions.emplace_back(unconfigured_partition(name));
}

void require_consistent(const NodeConfig& config, const std::string& directory) {
    const auto has_default_above_limit = [](const UserLimits& limits) {
        return limits.max_time && limits.default_time > limits.max_time;
    };
    if (config.confine_logins && config.reserved_cpus.empty())
        fail_invalid("{}: ConfineLogins=yes needs ReservedCPUs=, the CPUs that logins keep",
                     directory);
    if (has_default_above_limit(config.limits))
        fail_invalid("{}: DefaultTimeSec= is above MaxTimeSec=", directory);
    for (const Partition& partition : config.partitions) {
        if (has_default_above_limit(partition.limits))
            fail_invalid("{}: DefaultTimeSec= is above MaxTimeSec= in [Partition {}]", directory,
                         partition.name);
        if (partition.is_default && partition.name != config.default_partition_name())
            fail_invalid("{}: the partitions {} and {} both have Default=yes", directory,
                         config.default_partition_name(), partition.name);
    }
}

Setters setters_of(NodeConfig& config) {
    JobPolicy& policy = config.policy;
    const auto array_size = [](const std::string& text) {
        return parse_count(text, 0, IndexSet::capacity);
    };
    Setters setters{
        {"KillWaitSec", into(policy.kill_wait, span_within(0s, 24h))},
        {"UnkillableTimeoutSec", into(policy.unkillable_timeout, span_within(1s, 24h))},
        {"HookTimeoutSec", into(policy.hook_timeout, span_within(1s, 24h))},
        {"KeepEnvironmentSec", into(config.keep_environment, span_within(0s, longest_duration))},
        {"Prolog", into(policy.prolog, parse_path)},
        {"Epilog", into(policy.epilog, parse_path)},
        {"ScratchDirectory", into(policy.scratch_root, parse_path)},
        {"ReservedCPUs", into(config.reserved_cpus, parse_reserved)},
        {"ReservedMemory", into(config.reserved_memory, parse_reserve)},
        {"ExcludeGPUs", into(config.excluded_gpus, parse_names)},
        {"ConfineLogins", into(config.confine_logins, parse_boolean)},
        {"Order", into(config.order, parse_enum<Order>)},
        {"MaxArraySize", into(config.max_array_size, array_size)},
        {"Partitions", into(config.partition_names, parse_names)},
        {"Licenses", into(config.licenses, parse_license_list)},
        {"CPUsPerGPU",
         into(config.cpus_per_gpu,
              [](const std::string& text) { return parse_count(text, 0, CpuSet::capacity); })},
        {"Features", into(config.features, parse_names)},
        {"MailProgram", into(config.mail_program, parse_path)},
        {"DrainHook", into(config.drain_hook, parse_path)},
        {"HistoryMaxAgeSec", [&](const std::string& text) { set_history_max_age(config, text); }},
    };
    each_limit([&](const char* key, auto member, auto parse) {
        setters[key] = into(config.limits.*member, parse);
    });
    return setters;
}

} // namespace

SlurmSettings SlurmSettings::load(const std::string& directory) {
    SlurmSettings settings;
    read_config(directory, "Slurm",
                {{"EndLostSteps", into(settings.end_lost_steps, parse_boolean)},
                 {"DrainNode", into(settings.drain_node, parse_boolean)},
                 {"ReportInOutput", into(settings.report_in_output, parse_boolean)},
                 {"Energy", into(settings.energy, parse_enum<Charging>)}});
    return settings;
}

NodeConfig NodeConfig::load(const std::string& directory, Mode mode) {
    NodeConfig config;
    if (mode == Mode::Session)
        config.policy.scratch_root = format("/var/tmp/corral-{}", getuid());
    read_config(directory, "Node", setters_of(config),
                [&](const std::string& kind, const std::string& name) {
                    if (kind == "Partition")
                        return setters_of(section_of_partition(config, name));
                    return setters_of((kind == "User" ? config.users : config.groups)[name]);
                });
    config.slurm = SlurmSettings::load(directory);
    config.policy.slurms_energy = config.slurm.energy;
    config.policy.ends_lost_steps = config.slurm.end_lost_steps;
    require_consistent(config, directory);
    return config;
}

UserLimits NodeConfig::limits_of(const std::string& user,
                                 const std::vector<std::string>& in_groups) const {
    UserLimits result = limits;
    each_limit([&](const char* key, auto member, auto) {
        const auto given_by = [&](const auto& sections, const std::string& name) {
            const auto found = sections.find(name);
            const bool sets = found != sections.end() && found->second.keys.contains(key);
            if (sets)
                result.keys.insert(key);
            return sets ? &(found->second.*member) : nullptr;
        };
        auto& limit = result.*member;
        bool first = true;
        for (const std::string& group : in_groups)
            if (const auto* given = given_by(groups, group))
                if (std::exchange(first, false) || !*given || (limit && *given > limit))
                    limit = *given;
        if (const auto* given = given_by(users, user))
            limit = *given;
    });
    result.groups = in_groups;
    return result;
}

std::vector<std::string> NodeConfig::named_groups() const {
    std::set<std::string> names;
    for (const auto& [name, section] : groups)
        names.insert(name);
    for (const Partition& partition : partitions)
        names.insert(partition.allowed_groups.begin(), partition.allowed_groups.end());
    return {names.begin(), names.end()};
}

const Partition* NodeConfig::find_partition(std::string_view name) const {
    static const Partition scavengers = unconfigured_partition(scavenger_partition);
    const auto found = std::ranges::find(partitions, name, &Partition::name);
    return found != partitions.end() ? &*found : name == scavengers.name ? &scavengers : nullptr;
}

const Partition& NodeConfig::partition_of(std::string_view name) const {
    static const Partition plain;
    const Partition* found = find_partition(name);
    if (!found)
        found = find_partition(default_partition_name());
    return found ? *found : plain;
}

std::vector<std::string> NodeConfig::listed_partitions() const {
    std::vector<std::string> names{std::string(default_partition_name())};
    const auto add = [&](const std::string& name) {
        if (std::ranges::count(names, name) == 0)
            names.push_back(name);
    };
    std::ranges::for_each(partition_names, add);
    std::ranges::for_each(partitions, add, &Partition::name);
    return names;
}

std::string_view NodeConfig::default_partition_name() const {
    const auto chosen = std::ranges::find(partitions, true, &Partition::is_default);
    if (chosen != partitions.end())
        return chosen->name;
    return partition_names.empty() ? default_partition : std::string_view(partition_names[0]);
}

} // namespace corral
