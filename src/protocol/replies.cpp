#include "protocol/replies.h"

namespace corral {
namespace {

template <class Fields>
void append_fields(Value& view, const Fields& fields, bool brief) {
    const Value members = brief ? changed_from_default(fields) : to_value(fields);
    for (const auto& [key, value] : members.object())
        view.append(key, value);
}

} // namespace

Value Alive::flattened(Verbosity verbosity) const {
    const bool brief = verbosity == Verbosity::Brief;
    Value view = brief ? changed_from_default(record) : to_value(record);
    if (brief && record.asked)
        view.set("asked", changed_from_default(*record.asked));
    view.set("state", name_of(phase));
    append_fields(view, live, brief);
    if (sweep)
        append_fields(view, *sweep, false);
    if (waiting)
        append_fields(view, *waiting, brief);
    return view;
}

} // namespace corral
