#include "jobs/entry.h"

namespace corral {

const TermCounts& Entry::counts() const {
    static const TermCounts none;
    return term_counts ? *term_counts : none;
}

Entry Entry::snapshot() const {
    Entry copy = *this;
    copy.run.reset();
    copy.term_counts.reset();
    if (array)
        static_cast<ArrayState&>(*(copy.array = std::make_shared<Array>())) = *array;
    return copy;
}

} // namespace corral
