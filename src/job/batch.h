// What a batch job has beyond a request: its script, and what only a script can ask for.
#pragma once

#include "job/record.h"

namespace corral {

inline constexpr Bytes largest_script = mebibyte * 4;

/// But for the script, the field names are keys of the options of the bus's Submit.
struct Batch {
    std::string script;
    std::string array; ///< Like "1-100:2%8". Empty for a single job.
    /// True: it may run again if the node goes down under it. False: not even on request.
    std::optional<bool> requeue;
    /// The client's own name for this submission, so that asking twice makes one job.
    std::string token;

    static void fields(auto& self, auto&& visit) {
        visit("script", self.script);
        visit("array", self.array);
        visit("requeue", self.requeue);
        visit("token", self.token);
    }
};

/// The program of the script's #! line, and its argument if it has one. The script is given to that
/// program, so its copy need not be on a file system that allows execution. Throws, naming the
/// cause, if the script has no such line or was not saved as Unix text.
std::vector<std::string> interpreter_of(std::string_view script);

void validate(const Batch& batch);

} // namespace corral
