// How a running job stands aside for others. Its keeper holds that, so it outlasts the daemon.
#pragma once

#include "base/bytes.h"

#include <optional>
#include <vector>

namespace corral {

struct Yielding {
    /// Of the last order that this follows from.
    int serial = 0;
    bool frozen = false;
    /// A parked job is frozen, and has been asked to keep no more memory than this.
    std::optional<Bytes> goal;
    /// Its memory is being written to swap.
    bool parking = false;
    /// What it had before it was first parked, and what it really has now.
    Bytes had;
    std::optional<Bytes> resident;

    bool could_keep_less() const { return !parking && !(resident > goal); }

    static void fields(auto& self, auto&& visit) {
        visit("serial", self.serial);
        visit("frozen", self.frozen);
        visit("goal", self.goal);
        visit("parking", self.parking);
        visit("had", self.had);
        visit("resident", self.resident);
    }
};

/// Which of a sweep's slots it has given back.
struct SlotUse {
    /// As above.
    int serial = 0;
    /// While more are open, it closes each one whose command ends.
    int most = 0;
    std::vector<int> closed;
    /// How many commands its owner wants to run at once.
    int wanted = 0;

    bool operator==(const SlotUse&) const = default;

    static void fields(auto& self, auto&& visit) {
        visit("serial", self.serial);
        visit("most", self.most);
        visit("closed", self.closed);
        visit("wanted", self.wanted);
    }
};

} // namespace corral
