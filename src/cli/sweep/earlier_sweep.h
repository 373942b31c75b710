// For --resume: the commands that a sweep, and those that it resumed, have completed.
#pragma once

#include "cli/node_client.h"

namespace corral::cli {

inline constexpr std::string_view feeder_program = "corral-sweep";
inline constexpr std::string_view resume_flag = "--resume=";

/// The step of a sweep that has ended, given it or its job. Throws if it is anything else.
Record find_ended_sweep(NodeClient& node, const Id& id);

class EarlierSweep {
public:
    EarlierSweep() = default;
    EarlierSweep(NodeClient& node, const Id& id);

    /// Only if it had the same index, which it may have used, and the same text.
    bool completed(int index, const std::string& command) const;

private:
    std::vector<size_t> hashes_; ///< By index; 0 for one that did not complete.
};

} // namespace corral::cli
