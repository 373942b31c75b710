// Spaces events evenly, but lets a burst through after a quiet time.
#pragma once

#include "base/duration.h"

#include <algorithm>

namespace corral {

class Pace {
public:
    Pace(Usec gap, int burst) : gap_(gap), burst_(burst) {}

    /// Counts one more event, and gives how long it has to wait.
    Usec delay(Usec now) {
        busy_until_ = std::max(busy_until_, now) + gap_;
        return std::max(busy_until_ - now - gap_ * burst_, 0us);
    }

private:
    Usec gap_;
    int burst_;
    /// When the events so far would all be over, had there been no burst.
    Usec busy_until_{};
};

} // namespace corral
