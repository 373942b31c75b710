// Opens a step's input and output files, as its user: all of them, or none is touched.
#pragma once

#include "base/fd.h"
#include "protocol/stream_plan.h"

#include <map>

namespace corral {

class StreamFiles {
public:
    explicit StreamFiles(const StreamPlan& plan);

    /// Each rank reads from a position of its own. Empty unless its input is a file.
    const Fd& input(size_t rank) const { return inputs_[rank]; }
    /// Shared by all that write to it, and in append mode, so that none overwrites another.
    int output(const std::string& path) const { return outputs_.at(path).get(); }

private:
    void open_outputs(const StreamPlan& plan, std::vector<std::string>& created);

    std::vector<Fd> inputs_;
    std::map<std::string, Fd> outputs_;
};

} // namespace corral
