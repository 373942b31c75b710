#include "base/variables.h"

#include "base/format.h"
#include "base/text.h"

namespace corral {

std::optional<std::string> find_variable(const Variables& variables, std::string_view name) {
    for (const std::string& variable : variables)
        if (const auto [key, value] = cut(variable, '='); key == name)
            return std::string(value);
    return std::nullopt;
}

void unset_variable(Variables& variables, std::string_view name) {
    std::erase_if(variables, [&](const std::string& old) { return cut(old, '=').first == name; });
}

void set_variable(Variables& variables, std::string_view name, std::string_view value) {
    // First, since either may be a view of one that is about to go.
    std::string variable = format("{}={}", name, value);
    unset_variable(variables, cut(variable, '=').first);
    variables.push_back(std::move(variable));
}

} // namespace corral
