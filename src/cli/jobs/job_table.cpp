#include "cli/jobs/job_table.h"

#include "base/accrue.h"
#include "base/text.h"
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

/// What matters most comes first, since the end may be cut off.
std::string note_cell(const View& view) {
    const Record& record = view.record;
    if (const auto& tally = record.tally;
        tally && tally->completed + tally->failed + tally->running > 0)
        return screen_width() < roomy ? brief_tally(view) : describe_tally(view);
    std::string why = brief_reason(view);
    if (const auto start = view.waiting.estimated_start)
        return format("starts by {}; {}",
                      format_time(*start, *start < midnight(wall_now(), 1) ? "%R" : "%b %-d %R"),
                      why);
    if (!why.empty() || !record.time_limit || !record.elapsed)
        return why;
    return show_roughly(std::max(*record.time_limit - *record.elapsed, 0us)) + " left";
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
        return {asked.cpus, asked.memory, asked.gpus};
    return {record.allocated_cpus,
            record.memory_limit ? record.memory_limit : record.memory_reserved,
            std::ssize(record.gpus)};
}

std::string describe_size(const Size& size) {
    return count_of(static_cast<size_t>(size.cpus), "CPU") +
           (size.memory ? ", " + show(size.memory) : "") +
           (size.gpus > 0 ? ", " + count_of(static_cast<size_t>(size.gpus), "GPU") : "");
}

const std::string& JobTable::owner(const View& view) {
    std::string& name = owners_[view.record.uid];
    return name.empty() ? name = owner_of(view) : name;
}

void JobTable::add(const View& view, const std::string& branches, std::optional<Size> folded) {
    const Record& record = view.record;
    const std::string id = branches + id_cell(record, folded.has_value());
    const std::string name = record.name.empty() ? "-" : printable(record.name);
    if (!for_terminal_) {
        rows_.push_back({id, owner(view), ellipsize(name, 24), view.state, show(record.elapsed),
                         show(record.time_limit), std::to_string(record.ntasks),
                         record.cpus.empty() ? "-" : record.cpus.text(), reason_with_start(view)});
        return;
    }
    const bool runs = folded && record.tally && record.tally->running > 0;
    const Size size = runs ? *folded : size_of(view);
    rows_.push_back({id, owner(view), cut_to(name, std::max<size_t>(*screen_width() / 6, 12)),
                     runs ? "running" : view.state, std::to_string(size.cpus), show(size.memory),
                     size.gpus > 0 ? std::to_string(size.gpus) : "-", show_roughly(record.elapsed),
                     show_roughly(record.time_limit), note_cell(view)});
}

std::string JobTable::take() {
    std::vector<std::string> headings{"ID",     "USER",   "NAME", "STATE", ">TIME",
                                      ">LIMIT", ">TASKS", "CPUS", "REASON"};
    if (for_terminal_)
        headings = {"~ID",  "~USER", "NAME",  "STATE",  ">CPUS",
                    ">MEM", ">GPUS", ">TIME", ">LIMIT", "~NOTE"};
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
