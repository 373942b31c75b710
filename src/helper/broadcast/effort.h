// Chooses each block's codec when the user has named none.
#pragma once

#include "helper/broadcast/pipeline.h"

namespace corral::broadcast {

class Effort {
public:
    explicit Effort(size_t cpus);

    /// Works harder while finished blocks wait for a slow link, and less while the link waits for
    /// them. `link_rate` is in bytes a second.
    Compression next(Pipeline::Bottleneck bottleneck, double link_rate);
    static Compression most();

private:
    double fast_link_;
    int level_;
};

} // namespace corral::broadcast
