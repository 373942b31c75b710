// What a command names: a job, a step, or some elements of an array.
#pragma once

#include "job/id.h"
#include "job/index_set.h"

namespace corral {

struct Target {
    Target() = default;
    Target(const Id& named, std::optional<IndexSet> indices = {})
        : id(named), elements(std::move(indices)) {}

    /// An id, or "42_[1-5,9]".
    static Target parse(std::string_view text);
    std::string text() const;
    /// "job 42", "job 42_[1-5]", cut short if need be.
    std::string title() const;

    Id id;
    /// If it is set, `id` is an array, and only these of it are meant.
    std::optional<IndexSet> elements;
};

} // namespace corral
