// The keepers of arrays, between one element and the next. A service for each element would cost
// systemd more than all the rest of a short one.
#pragma once

#include "corrald/services.h"

#include <list>

namespace corral {

class IdleKeepers {
public:
    explicit IdleKeepers(const NodeServices& services) : services_(services) {}

    struct Keeper {
        std::string name;
        Fd socket;
    };
    /// One that is blank, and whose unit suits that policy.
    std::optional<Keeper> take(const Id& array, const JobPolicy& policy);
    /// Call it before hanging up on the keeper. One that gets no element soon is let go.
    void add(const Id& array, const std::string& name, const JobPolicy& policy);
    /// Removes the socket of one that gets no further element.
    void forget(const std::string& name) const;

private:
    struct Idle {
        Keeper keeper;
        Id array;
        Value policy;
        Watch patience = {};
    };

    const NodeServices& services_;
    std::list<Idle> idle_;
};

} // namespace corral
