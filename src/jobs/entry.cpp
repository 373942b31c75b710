#include "jobs/entry.h"

namespace corral {

const TermCounts& Entry::counts() const {
    static const TermCounts none;
    return term_counts ? *term_counts : none;
}

Usec Entry::latest_start() const {
    if (deadline == 0us)
        return Usec::max();
    return deadline - (least_time > 0us ? least_time : demand->time_limit.value_or(1min));
}

Record Entry::described(const Entry& origin) const {
    Record rest =
        from_value<Record>(parse_cbor(description.empty() ? origin.description : description));
    if (!rest.asked)
        rest.asked.emplace();
    return rest;
}

void Entry::describe(Record rest) {
    // In its own place among the fields, so that one pass over them reads it all.
    const Asked& asked = rest.asked ? *rest.asked : rest.asked.emplace();
    description = to_cbor(changed_from_default(rest).set("asked", changed_from_default(asked)));
    description.shrink_to_fit();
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
