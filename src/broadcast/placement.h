// Where one node is asked to put a copy, and how far it has come.
#pragma once

#include "base/bytes.h"
#include "base/fields.h"

#include <sys/random.h>

namespace corral::broadcast {

inline uint64_t random_number() {
    uint64_t number = 0;
    check(getrandom(&number, sizeof number, 0), "cannot get a random number");
    return number;
}

struct PlacementOptions {
    bool force = false; ///< Replace what is there.
    bool sync = false;  ///< Reach the disk before the rename.
    std::string job;
    /// The destination's folder as the caller sees it, whose mounts may not be the receiver's.
    std::string folder_identity;

    static void fields(auto& self, auto&& visit) {
        visit("force", self.force);
        visit("sync", self.sync);
        visit("job", self.job);
        visit("folder_identity", self.folder_identity);
    }
};

struct Placement {
    std::string destination; ///< Absolute.
    PlacementOptions options = {};
    /// Names the staged copy, so that another process can clear it away.
    std::string token = format("{:016x}", random_number());

    static void fields(auto& self, auto&& visit) {
        visit("destination", self.destination);
        visit("options", self.options);
        visit("token", self.token);
    }
};

struct Progress {
    Bytes done;  ///< Of file content; holes do not count.
    Bytes total; ///< An estimate until the end.
    int64_t entries = 0;

    static void fields(auto& self, auto&& visit) {
        visit("bytes_done", self.done);
        visit("bytes_total", self.total);
        visit("entries", self.entries);
    }
};

} // namespace corral::broadcast
