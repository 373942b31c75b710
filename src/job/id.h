// The id of a job ("42"), a step ("42.0") or a sweep's command ("42.0_7"), and the names that
// follow from it. "42_7" reads as a command; if job 42 is an array, it stands for element 7.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>

namespace corral {

class Id {
public:
    Id() = default;
    explicit Id(int64_t job, int step = -1, int command = -1)
        : job_(job), step_(step), command_(command) {}

    static std::optional<Id> try_parse(std::string_view text);
    static Id parse(std::string_view text);
    std::string text() const;

    int64_t job_number() const { return job_; }
    int step_number() const { return step_; }
    int command_number() const { return command_; }
    /// A command counts as a step too.
    bool is_step() const { return step_ >= 0; }
    bool is_command() const { return command_ >= 0; }
    /// The first step is the job's reason to exist: when it ends, the job does.
    bool is_leader() const { return step_ == 0 && !is_command(); }
    Id job() const { return Id(job_); }
    Id step(int number) const { return Id(job_, number); }
    Id command(int number) const { return Id(job_, step_, number); }
    /// For an id that names an element of an array, or a step of one: the same, given its job.
    Id within_element(const Id& job) const { return step_ > 0 ? job.step(step_) : job; }
    /// Whether the other is this, or a part of it.
    bool covers(const Id& other) const {
        return *this == other || *this == other.job() || *this == other.step(other.step_);
    }

    /// "job 42", "step 42.0".
    std::string title() const;
    /// The job's slice, or the step's scope.
    std::string unit() const;
    /// The unit's cgroup, given that of corral.slice.
    std::string cgroup(const std::string& root) const;

    /// A job sorts just before its steps, and a step before its commands.
    auto operator<=>(const Id&) const = default;

private:
    int64_t job_ = 0;
    int step_ = -1;
    int command_ = -1;
};

/// A job keeper is named like its job, "42". One of an array's, which serve its elements in turn,
/// has a number after the array's: "42-7305".
std::string keeper_unit(const std::string& keeper);

} // namespace corral
