#include "jobs/entry.h"

namespace corral {

Entry Entry::snapshot() const {
    Entry copy = *this;
    copy.run.reset();
    if (array)
        static_cast<ArrayState&>(*(copy.array = std::make_shared<Array>())) = *array;
    return copy;
}

} // namespace corral
