#include "job/target.h"

#include "base/format.h"
#include "base/text.h"

namespace corral {

Target Target::parse(std::string_view text) {
    const size_t bracket = text.find("_[");
    if (bracket == std::string_view::npos || !text.ends_with(']'))
        return Id::parse(text);
    return {Id::parse(text.substr(0, bracket)).job(),
            ArraySpec::parse(text.substr(bracket + 1)).indices};
}

std::string Target::text() const {
    return elements ? format("{}_[{}]", id, elements->text()) : id.text();
}

std::string Target::title() const {
    return elements ? "job " + ellipsize(text(), 80) : id.title();
}

} // namespace corral
