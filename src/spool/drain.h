// The file that says the node is drained. It survives reboots, and keepers write it too.
#pragma once

#include "base/duration.h"
#include "base/paths.h"

#include <sys/types.h>

#include <optional>

namespace corral {

struct Drain {
    static constexpr const char* in_force = "drain";
    /// Of the same form, with the time at which it is to begin as `since`.
    static constexpr const char* planned = "planned-drain";

    int version = 1;
    std::string reason;
    Usec since{};
    /// Whether the daemon has logged it and run DrainHook.
    bool announced = false;
    /// Nobody, if corral itself did it.
    std::optional<uid_t> by = {};

    /// A file that cannot be understood still drains the node.
    static std::optional<Drain> load(const Paths& paths, const char* file = in_force);
    /// Stores or removes it. Blocks for the disk.
    static void store(const Paths& paths, const std::optional<Drain>& drain,
                      const char* file = in_force);
    /// For a keeper: drains the node, in Slurm too, unless it is drained already. Never throws.
    static void request(const Paths& paths, const std::string& reason);

    static void fields(auto& self, auto&& visit) {
        visit("version", self.version);
        visit("reason", self.reason);
        visit("since_usec", self.since);
        visit("announced", self.announced);
        visit("by_uid", self.by);
    }
};

} // namespace corral
