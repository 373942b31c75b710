#include "cli/history/columns.h"

#include "base/text.h"
#include "cli/describe.h"
#include "cli/slurm_syntax.h"

#include <algorithm>

namespace corral::cli {
namespace {

template <class T, class Format>
std::string or_empty(const std::optional<T>& value, Format text) {
    return value ? text(*value) : std::string();
}

std::string cpu_clock(Usec time) {
    return time < 1h ? format("{:02}:{:02}.{:03}", time / 1min, time % 1min / 1s, time % 1s / 1ms)
                     : format_clock(time);
}

std::string kibibytes(Bytes size) {
    return format("{}K", (size.count() + 1023) / 1024);
}

std::string moment(Usec time) {
    return format_time(time);
}

std::vector<Column> all_columns() {
    using V = const View&;
    const auto allocated = [](V v) { return std::to_string(v.record.allocated_cpus); };
    std::vector<Column> columns{
        {"JobID", false, [](V v) { return v.record.label(); }},
        {"JobIDRaw", false, [](V v) { return v.record.id.text(); }},
        {"JobName", false, [](V v) { return v.record.name; }},
        {"User", false, owner_of},
        {"Account", false,
         [](V v) { return v.record.slurm_account.value_or(v.record.labels.account.value_or("")); }},
        {"NodeList", false, [](V v) { return v.record.node; }},
        {"WorkDir", false, [](V v) { return v.record.cwd; }},
        {"SubmitLine", false, [](V v) { return command_line_of(v.record); }},
        {"AllocCPUS", true, allocated},
        {"NCPUS", true, allocated},
        {"State", false, [](V v) { return v.state; }},
        {"ExitCode", true,
         [](V v) {
             return format("{}:{}", v.record.outcome.exit_code.value_or(0),
                           v.record.outcome.signal.value_or(0));
         }},
        {"Submit", false, [](V v) { return moment(v.record.submitted); }},
        {"Start", false, [](V v) { return or_empty(v.record.start, moment); }},
        {"End", false, [](V v) { return or_empty(v.record.end, moment); }},
        {"Elapsed", true, [](V v) { return or_empty(v.record.elapsed, format_clock); }},
        {"ElapsedRaw", true,
         [](V v) {
             return or_empty(v.record.elapsed, [](Usec time) { return std::to_string(time / 1s); });
         }},
        {"Suspended", true, [](V v) { return or_empty(v.record.suspended, format_clock); }},
        {"Timelimit", true,
         [](V v) {
             return v.record.time_limit ? format_clock(*v.record.time_limit) : "UNLIMITED";
         }},
        {"CPUTime", true,
         [](V v) {
             return or_empty(v.record.elapsed, [&](Usec time) {
                 return format_clock(time * v.record.allocated_cpus);
             });
         }},
        {"TotalCPU", true, [](V v) { return or_empty(v.record.usage.cpu(), cpu_clock); }},
        {"UserCPU", true, [](V v) { return or_empty(v.record.usage.cpu_user, cpu_clock); }},
        {"SystemCPU", true, [](V v) { return or_empty(v.record.usage.cpu_system, cpu_clock); }},
        {"MaxRSS", true, [](V v) { return or_empty(v.record.max_task_rss, kibibytes); }},
        {"ReqMem", true, [](V v) { return or_empty(v.record.memory_limit, kibibytes); }},
        {"ConsumedEnergy", true,
         [](V v) {
             return or_empty(v.record.energy.joules,
                             [](double joules) { return format("{:.0f}", joules); });
         }},
    };
    const Value fields = to_value(Record());
    for (const Value::Member& field : fields.object()) {
        const bool numeric = field.key.ends_with("_usec") || field.key.ends_with("_bytes") ||
                             field.key.ends_with("_joules");
        columns.push_back({field.key, numeric, [key = field.key](V v) {
                               const Value& value = v.json[key];
                               return value.is_null()           ? ""
                                      : value.is<std::string>() ? value.string()
                                                                : to_json(value);
                           }});
    }
    return columns;
}

} // namespace

std::vector<Column> parse_columns(const std::string& list) {
    const std::vector<Column> all = all_columns();
    std::vector<Column> chosen;
    for (const std::string& item : words(join(split(list, ','), " "))) {
        const std::string name = lowercase(cut(item, '%').first);
        const auto found = std::find_if(all.begin(), all.end(), [&](const Column& column) {
            return lowercase(column.name) == name;
        });
        if (found == all.end())
            fail_invalid("there is no column \"{}\" (see \"corral acct --helpformat\")", item);
        chosen.push_back(*found);
        // sacct aligns to the left with a minus.
        if (const std::string_view width = cut(item, '%').second; !width.empty())
            if (const int given = parse_count(width.substr(width.starts_with('-')), 0, 4096);
                given > 0)
                chosen.back().width = given;
    }
    if (chosen.empty())
        fail_invalid("name at least one column");
    return chosen;
}

std::vector<std::string> column_names() {
    std::vector<std::string> names;
    for (const Column& column : all_columns())
        names.push_back(column.name);
    return names;
}

} // namespace corral::cli
