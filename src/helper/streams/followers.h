// Those who get a copy of a step's output, as sattach does.
#pragma once

#include "base/fd.h"
#include "protocol/helper.h"

#include <deque>

namespace corral {

class Followers {
public:
    /// It first gets the latest output.
    void add(Fd socket);
    /// One who takes nothing for a second is hung up on.
    void show(FollowedOutput output);

private:
    std::vector<Fd> sockets_;
    std::deque<std::string> latest_;
    size_t latest_size_ = 0;
};

} // namespace corral
