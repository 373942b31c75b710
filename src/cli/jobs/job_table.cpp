#include "cli/jobs/job_table.h"

#include "base/accrue.h"
#include "base/text.h"
#include "cli/column.h"
#include "cli/describe.h"
#include "cli/slurm_syntax.h"

#include <algorithm>

namespace corral::cli {
namespace {

constexpr size_t state_column = 3;
/// From this width on, a terminal gets the time limits and longer notes.
constexpr size_t roomy = 100;

/// An array's row is of its elements that have no job yet: "42_[3-100%8]".
std::string id_cell(const Record& record, bool whole) {
    const auto& array = record.array;
    if (!array || (array->waiting.empty() && !whole))
        return record.label();
    return format("{}_[{}{}]", record.id, ellipsize(whole ? array->indices : array->waiting, 24),
                  array->most_at_once ? format("%{}", *array->most_at_once) : "");
}

std::string reason_with_start(const View& view) {
    const auto start = view.waiting.estimated_start;
    const char* pattern = start < midnight(wall_now(), 1) ? "at %R" : "on %F at %R";
    return view.record.reason.value_or("") +
           (start ? format("; expected {}", format_time(*start, pattern)) : "");
}

std::string brief_tally(const View& view) {
    const Tally& tally = *view.record.tally;
    const std::optional<Usec> left = view.live.time_to_go;
    return format(
        "{}/{}{}{}, {} running", tally.completed, tally.total ? std::to_string(*tally.total) : "?",
        tally.failed > 0 ? format(", {} failed", tally.failed) : "",
        left ? format(", {} to go", cut(show_roughly(left), ' ').first) : "", tally.running);
}

std::string brief_reason(const View& view) {
    const std::string reason = view.record.reason.value_or("");
    if (view.waiting.waits_for == Wait::Dependency && view.waiting.dependency)
        return *view.waiting.dependency;
    if (reason == "waiting for its release")
        return "held";
    return reason.starts_with("waiting for ") ? "needs " + reason.substr(12) : reason;
}

/// Names of one series differ at their ends.
std::string cut_in_the_middle(const std::string& name, size_t width) {
    const size_t whole = display_width(name);
    if (whole <= width)
        return name;
    const std::string end = name.substr(first_columns(name, whole - width / 2 + 1).size());
    return cut_to(name, width - display_width(end)) + end;
}

std::string note_cell(const View& view) {
    const Record& record = view.record;
    if (const auto& tally = record.tally;
        tally && tally->completed + tally->failed + tally->running > 0)
        return screen_width() < roomy ? brief_tally(view) : describe_tally(view);
    std::string why = brief_reason(view);
    if (const auto start = view.waiting.estimated_start) {
        const std::string when =
            format_time(*start, *start < midnight(wall_now(), 1) ? "%R" : "%b %-d %R");
        return view.waiting.waits_for == Wait::BeginTime ? "not before " + when
                                                         : format("starts by {}; {}", when, why);
    }
    if (!why.empty() || !record.time_limit || !record.elapsed)
        return why;
    return show_roughly(std::max(*record.time_limit - *record.elapsed, 0us)) + " left";
}

/// A line of the table.
struct Listed {
    const View& view;
    std::string id;
    const std::string& owner;
    /// What the running elements of a folded array hold.
    std::optional<Size> of_elements;

    const Record& record() const { return view.record; }
    std::string name() const { return record().name.empty() ? "-" : printable(record().name); }
    std::string state() const {
        if (!of_elements)
            return view.state;
        const Tally& tally = record().tally.value();
        return tally.suspended == tally.running ? "suspended" : "running";
    }
    Size size() const { return of_elements ? *of_elements : size_of(view); }
};

const Columns<Listed>& listed_columns(bool for_terminal) {
    using Job = const Listed&;
    // clang-format off
    static const Columns<Listed> for_scripts{
        {"", "ID", [](Job job) { return job.id; }},
        {"", "USER", [](Job job) { return job.owner; }},
        {"", "NAME", [](Job job) { return ellipsize(job.name(), 24); }},
        {"", "STATE", [](Job job) { return job.view.state; }},
        {">", "TIME", [](Job job) { return show(job.record().elapsed); }},
        {">", "LIMIT", [](Job job) { return show(job.record().time_limit); }},
        {">", "TASKS", [](Job job) { return std::to_string(job.record().ntasks); }},
        {"", "CPUS", [](Job job) { return job.record().cpus.empty() ? "-" : job.record().cpus.text(); }},
        {"", "REASON", [](Job job) { return reason_with_start(job.view); }}};
    static const Columns<Listed> for_people{
        {"~", "ID", [](Job job) { return job.id; }},
        {"~", "USER", [](Job job) { return job.owner; }},
        {"", "NAME", [](Job job) { return cut_in_the_middle(job.name(), std::max<size_t>(*screen_width() / 5, 12)); }},
        {"", "STATE", [](Job job) { return job.state(); }},
        {">", "CPUS", [](Job job) { return std::to_string(job.size().cpus); }},
        {">", "MEM", [](Job job) { return show(job.size().memory); }},
        {">", "GPUS", [](Job job) { return job.size().gpus > 0 ? show_gpus(job.size().gpus) : "-"; }},
        {">", "TIME", [](Job job) { return show_roughly(job.record().elapsed); }},
        {">", "LIMIT", [](Job job) { return show_roughly(job.record().time_limit); }},
        {"+", "NOTE", [](Job job) { return note_cell(job.view); }}};
    // clang-format on
    return for_terminal ? for_people : for_scripts;
}

} // namespace

Size& Size::operator+=(const Size& other) {
    cpus += other.cpus;
    accrue(memory, other.memory);
    gpus += other.gpus;
    return *this;
}

Size size_of(const View& view) {
    const Record& record = view.record;
    if (const WaitingFields& asked = view.waiting; asked.cpus > 0)
        return {asked.cpus, asked.memory, static_cast<double>(asked.gpus)};
    return {record.allocated_cpus,
            record.memory_limit ? record.memory_limit : record.memory_reserved, record.gpus_held()};
}

std::string describe_size(const Size& size) {
    return count_of(static_cast<size_t>(size.cpus), "CPU") +
           (size.memory ? ", " + show(size.memory) : "") +
           (size.gpus > 0 ? format(", {} GPU{}", show_gpus(size.gpus), size.gpus == 1 ? "" : "s")
                          : "");
}

const std::string& JobTable::owner(const View& view) {
    std::string& name = owners_[view.record.uid];
    return name.empty() ? name = owner_of(view) : name;
}

void JobTable::add(const View& view, const std::string& branches, std::optional<Size> folded) {
    const Record& record = view.record;
    const bool runs = record.tally && record.tally->running > 0;
    rows_.push_back(listed_columns(for_terminal_)
                        .cells_of({view, branches + id_cell(record, folded.has_value()),
                                   owner(view), runs ? folded : std::nullopt}));
}

std::string JobTable::take() {
    std::vector<std::string> headings = listed_columns(for_terminal_).marked_titles();
    // A terminal is spared the columns that are empty, and a narrow one those that NOTE implies.
    for (size_t column = headings.size() - 1; for_terminal_ && --column > state_column + 1;) {
        if (std::ranges::any_of(rows_, [&](const auto& row) { return row[column] != "-"; }) &&
            (screen_width() >= roomy || headings[column] != ">LIMIT"))
            continue;
        headings.erase(headings.begin() + static_cast<ptrdiff_t>(column));
        for (auto& row : rows_)
            row.erase(row.begin() + static_cast<ptrdiff_t>(column));
    }
    Table table(headings);
    table.colour(state_column);
    for (auto& row : std::exchange(rows_, {}))
        table.add(std::move(row));
    return table.take();
}

} // namespace corral::cli
