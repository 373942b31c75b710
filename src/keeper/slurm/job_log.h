// The file in which a batch job gets Slurm's own messages, as its slurmstepd had it open.
#pragma once

#include "base/fd.h"

namespace corral {

class JobLog {
public:
    JobLog() = default;
    /// It keeps only a regular file, since anything else could block the keeper.
    explicit JobLog(Fd file);

    /// None if there is no such file.
    std::vector<std::string> paths() const;
    /// Never throws.
    void say(const std::string& text) const;

private:
    Fd file_;
};

} // namespace corral
