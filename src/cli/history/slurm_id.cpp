#include "cli/history/slurm_id.h"

#include "base/text.h"

namespace corral::cli {
namespace {

/// Takes the separator and what follows it off the end of the text.
std::optional<std::string> take_suffix(std::string_view& text, char separator) {
    const size_t at = text.find(separator);
    if (at == std::string_view::npos)
        return std::nullopt;
    std::string suffix(text.substr(at + 1));
    text = text.substr(0, at);
    return suffix;
}

} // namespace

SlurmId SlurmId::parse(std::string_view text) {
    std::string_view rest = text.substr(text.starts_with(slurm_prefix) ? slurm_prefix.size() : 0);
    const auto refuse = [&] {
        fail_invalid("\"{}\" is not an id (Slurm's are like slurm:123, slurm:123.0, slurm:123_4 "
                     "and slurm:123+1)",
                     text.substr(0, 64));
    };
    const auto number = [&](std::string_view digits) {
        const auto value = to_integer<uint32_t>(digits);
        if (!value)
            refuse();
        return std::to_string(value.value_or(0));
    };
    SlurmId id;
    if (const auto run = take_suffix(rest, '@'); run && !((id.run = to_integer<int>(*run)) >= 0))
        refuse();
    if (id.step = take_suffix(rest, '.'); id.step == "")
        refuse();
    if (const auto task = take_suffix(rest, '_'))
        id.task = number(*task);
    else if (const auto offset = take_suffix(rest, '+'))
        id.offset = number(*offset);
    id.job = number(rest);
    return id;
}

bool SlurmId::covers(const Record& record) const {
    if (run && run != record.restarts)
        return false;
    if (task)
        return record.slurm.array_job_id == job && record.slurm.array_task_id == task;
    if (offset)
        return record.slurm.het_job_id == job && record.slurm.het_job_offset == offset;
    return record.slurm_job_id == job || (!step && !run && record.slurm.leader() == job);
}

std::string SlurmId::job_text() const {
    return job + (task ? "_" + *task : offset ? "+" + *offset : "");
}

} // namespace corral::cli
