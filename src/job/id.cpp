#include "job/id.h"

#include "base/error.h"
#include "base/text.h"

namespace corral {

std::optional<Id> Id::try_parse(std::string_view text) {
    if (const auto [owner, index] = cut(text, '_'); owner.size() < text.size()) {
        // "42_7.1" is a step of an array's element.
        const auto [element, step] = cut(index, '.');
        const auto sweep = element.size() == index.size() ? try_parse(owner)
                                                          : try_parse(format("{}.{}", owner, step));
        const auto number = to_integer<int>(element);
        if (!sweep || !(number >= 0))
            return std::nullopt;
        return (sweep->is_step() ? *sweep : sweep->step(0)).command(*number);
    }
    const auto [before, after] = cut(text, '.');
    const auto job = to_integer<int64_t>(before);
    const auto step = to_integer<int>(after);
    if (job > 0 && before.size() == text.size())
        return Id(*job);
    return job > 0 && step >= 0 ? std::optional(Id(*job, *step)) : std::nullopt;
}

Id Id::parse(std::string_view text) {
    if (const auto id = try_parse(trim(text)))
        return *id;
    fail_invalid("\"{}\" is not an id (a job is like 42, a step like 42.0)", text.substr(0, 64));
}

std::string Id::text() const {
    if (is_command())
        return format("{}.{}_{}", job_, step_, command_);
    return is_step() ? format("{}.{}", job_, step_) : format("{}", job_);
}

std::string Id::title() const {
    return (is_command() ? "command " : is_step() ? "step " : "job ") + text();
}

std::string Id::unit() const {
    return is_step() ? format("corral-{}-{}.scope", job_, step_) : format("corral-{}.slice", job_);
}

std::string Id::cgroup(const std::string& root) const {
    return (is_step() ? job().cgroup(root) : root) + "/" + unit();
}

std::string keeper_unit(const std::string& keeper) {
    return format("corral-keeper-{}.service", keeper);
}

} // namespace corral
