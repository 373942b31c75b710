#include "cli/history/columns.h"

#include "base/text.h"
#include "cli/describe.h"
#include "cli/slurm_syntax.h"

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

std::string field_text(const View& view, std::string_view key) {
    const Value& value = view.json[key];
    return value.is_null() ? "" : value.is<std::string>() ? value.string() : to_json(value);
}

Columns<View> all_columns() {
    using V = const View&;
    const auto allocated = [](V v) { return std::to_string(v.record.allocated_cpus); };
    Columns<View> columns{
        {"", "JobID", [](V v) { return v.record.label(); }},
        {"", "JobIDRaw", [](V v) { return v.record.id.text(); }},
        {"~", "JobName", [](V v) { return v.record.name; }},
        {"~", "User", owner_of},
        {"~", "Account",
         [](V v) { return v.record.slurm_account.value_or(v.record.labels.account.value_or("")); }},
        {"~", "NodeList", [](V v) { return v.record.node; }},
        {"~", "WorkDir", [](V v) { return v.record.cwd; }},
        {"~", "SubmitLine", [](V v) { return command_line_of(v.record); }},
        {">", "AllocCPUS", allocated},
        {">", "NCPUS", allocated},
        {"", "State", [](V v) { return v.state; }},
        {">", "ExitCode",
         [](V v) {
             return format("{}:{}", v.record.outcome.exit_code.value_or(0),
                           v.record.outcome.signal.value_or(0));
         }},
        {"", "Submit", [](V v) { return moment(v.record.submitted); }},
        {"", "Start", [](V v) { return or_empty(v.record.start, moment); }},
        {"", "End", [](V v) { return or_empty(v.record.end, moment); }},
        {">", "Elapsed", [](V v) { return or_empty(v.record.elapsed, format_clock); }},
        {">", "ElapsedRaw",
         [](V v) {
             return or_empty(v.record.elapsed, [](Usec time) { return std::to_string(time / 1s); });
         }},
        {">", "Suspended", [](V v) { return or_empty(v.record.suspended, format_clock); }},
        {">", "Timelimit",
         [](V v) {
             return v.record.time_limit ? format_clock(*v.record.time_limit) : "UNLIMITED";
         }},
        {">", "CPUTime",
         [](V v) {
             return or_empty(v.record.elapsed, [&](Usec) {
                 return format_clock(v.record.time_at_work() * v.record.allocated_cpus);
             });
         }},
        {">", "TotalCPU", [](V v) { return or_empty(v.record.usage.cpu(), cpu_clock); }},
        {">", "UserCPU", [](V v) { return or_empty(v.record.usage.cpu_user, cpu_clock); }},
        {">", "SystemCPU", [](V v) { return or_empty(v.record.usage.cpu_system, cpu_clock); }},
        {">", "MaxRSS", [](V v) { return or_empty(v.record.max_task_rss, kibibytes); }},
        {">", "ReqMem", [](V v) { return or_empty(v.record.memory_limit, kibibytes); }},
        {">", "ConsumedEnergy",
         [](V v) {
             return or_empty(v.record.energy.joules,
                             [](double joules) { return format("{:.0f}", joules); });
         }},
    };
    static const Value fields = to_value(Record()); // The columns refer to its keys.
    for (const Value::Member& field : fields.object()) {
        const bool numeric = field.key.ends_with("_usec") || field.key.ends_with("_bytes") ||
                             field.key.ends_with("_joules");
        columns.emplace_back(numeric ? ">" : "~", field.key, field_text);
    }
    return columns;
}

} // namespace

Columns<View> parse_columns(const std::string& list) {
    const Columns<View> all = all_columns();
    Columns<View> chosen;
    for (const std::string& item : words(join(split(list, ','), " "))) {
        const Column<View>* found = find_column<View>(all, cut(item, '%').first);
        if (!found)
            fail_invalid("there is no column \"{}\" (see \"corral acct --helpformat\")", item);
        chosen.push_back(*found);
        // sacct aligns to the left with a minus.
        if (const std::string_view width = cut(item, '%').second; !width.empty())
            chosen.back().width = parse_count(width.substr(width.starts_with('-')), 0, 4096);
        if (chosen.back().width > 0 && chosen.back().marks == "~")
            chosen.back().marks = {};
    }
    if (chosen.empty())
        fail_invalid("name at least one column");
    return chosen;
}

std::vector<std::string> column_names() {
    std::vector<std::string> names;
    for (const Heading& column : all_columns())
        names.emplace_back(column.name);
    return names;
}

} // namespace corral::cli
