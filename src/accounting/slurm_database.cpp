#include "accounting/slurm_database.h"

#include "accounting/slurm_commands.h"
#include "base/text.h"

#include <algorithm>
#include <map>

namespace corral {
namespace {

/// Adds a job's next row to its earlier ones.
void add_later_row(std::vector<SlurmsRow>& runs, SlurmsRow row) {
    const Record* last = runs.empty() ? nullptr : &runs.back().record;
    // Slurm's ids come round again. A job that is requeued counts as submitted at that moment.
    if (last &&
        (last->uid != row.record.uid || (last->end && *last->end + 24h < row.record.submitted))) {
        runs.clear();
    } else if (last && last->slurm.state == "RESIZING") {
        row.record.start = last->start;
        row.record.elapsed = row.record.elapsed.value_or(0us) + last->elapsed.value_or(0us);
        runs.pop_back();
    } else if (last && !last->start) {
        runs.pop_back(); // It only waited.
    }
    if (!runs.empty())
        row.record.restarts = std::max(row.record.restarts, runs.back().record.restarts + 1);
    runs.push_back(std::move(row));
}

std::vector<std::string> within(std::vector<std::string> flags, const char* states, Usec from,
                                Usec to) {
    flags.insert(flags.end(), {format("--state={}", states), "--starttime=" + time_for_slurm(from),
                               "--endtime=" + time_for_slurm(to)});
    return flags;
}

} // namespace

std::vector<SlurmsRow> read_slurms_rows(const std::string& job) {
    std::vector<SlurmsRow> rows;
    read_sacct({"--jobs=" + job}, {}, [&](SlurmsRow&& row) { rows.push_back(std::move(row)); });
    // For some seconds slurmdbd may have heard only of a job's steps or end, and call it root's.
    std::erase_if(rows, [](const SlurmsRow& row) { return !row.record.labels.partition; });
    std::ranges::stable_sort(rows, {}, [](const SlurmsRow& row) { return row.record.submitted; });
    std::map<Id, std::vector<SlurmsRow>> by_job;
    for (SlurmsRow& row : rows) {
        std::vector<SlurmsRow>& runs = by_job[row.record.id];
        add_later_row(runs, std::move(row));
    }
    rows.clear();
    for (auto& each : by_job)
        std::ranges::move(each.second, std::back_inserter(rows));
    return rows;
}

// sacct and slurmdbd hold all of an answer in memory. So the span is cut into windows, which grow
// while they have few jobs, and shrink when they have many or sacct outgrows its limit.
void read_slurms_span(Usec since, Usec until, const std::vector<std::string>& filters,
                      const std::function<void(SlurmsRow&&)>& each) {
    constexpr int64_t rows_wanted = 20'000;
    constexpr Bytes most_memory = mebibyte * 512;
    constexpr Usec widest = 24h;
    const auto whole = [](Usec time) -> Usec {
        return std::chrono::ceil<std::chrono::seconds>(time);
    };
    const bool reaches_now = until > wall_now();
    until = whole(std::min(until, wall_now()));
    Usec width = 10min;
    for (Usec from = whole(since); from < until;) {
        const Usec to = std::min(from + width, until);
        int64_t rows = 0;
        try {
            read_sacct(
                within(filters, "BF,CA,CD,DL,F,NF,OOM,PR,RQ,TO", from, to),
                to - from > 1s ? std::optional(most_memory) : std::nullopt, [&](SlurmsRow&& row) {
                    ++rows;
                    if (row.ended && row.record.end >= from && (row.record.end < to || to == until))
                        each(std::move(row));
                });
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::Unavailable || rows > 0 || to - from <= 1s)
                throw;
            width = whole((to - from) / 8);
            continue;
        }
        width = std::min(whole(width * rows_wanted / std::max(rows, rows_wanted / 4)), widest);
        from = to;
    }
    if (!reaches_now)
        read_sacct(within(filters, "R", until, until), {}, [&](SlurmsRow&& row) {
            if (row.ended && row.record.end > until)
                each(std::move(row));
        });
}

} // namespace corral
