// Where one node is asked to put a copy, and how far it has come.
#pragma once

#include "base/bytes.h"
#include "base/fields.h"
#include "base/random.h"

namespace corral::broadcast {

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
    std::string token = random_name();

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
