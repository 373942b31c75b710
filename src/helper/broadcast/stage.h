// A copy in the making, under a hidden name beside its destination, and its one rename.
#pragma once

#include "helper/broadcast/filesystem.h"
#include "helper/broadcast/message.h"

namespace corral::broadcast {

class DestinationIsSource : public Error {
public:
    explicit DestinationIsSource(const std::string& path)
        : Error(ErrorKind::InvalidArgument, path + " is the source itself") {}
};

class Stage {
public:
    /// Throws if the offer may not be put there. It makes nothing yet.
    Stage(Placement placement, const Offer& offer, Pulse pulse);
    Stage(const Stage&) = delete;
    /// Removes what is under the hidden name: the unfinished copy, or the one that was replaced.
    ~Stage();

    int folder() const { return folder_.get(); }
    const std::string& hidden_name() const { return hidden_; }
    const std::string& final_name() const { return name_; }
    const std::string& destination() const { return placement_.destination; }

    void publish();

private:
    /// Gives whether there is something to replace.
    bool check_destination() const;
    void check_overlap(const Offer& offer) const;
    void rename_new() const;
    void swap_trees() const;

    Placement placement_;
    bool tree_;
    bool replace_;
    Pulse pulse_;
    std::string name_;
    std::string hidden_;
    Fd folder_;
};

/// Clears up after a receiver that was killed. Harmless after one that was not.
void sweep(const Placement& placement, const Pulse& pulse);

} // namespace corral::broadcast
