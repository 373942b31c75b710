// The text of an enum whose values count from 0 and which has a names_of() beside it.
#pragma once

#include "base/error.h"

#include <optional>
#include <string>

namespace corral {

template <class Enum>
concept NamedEnum = requires(Enum value) {
    names_of(value);
};

template <NamedEnum Enum>
std::string name_of(Enum value) {
    return std::string(names_of(value).at(static_cast<size_t>(value)));
}

template <NamedEnum Enum>
std::optional<Enum> find_enum(std::string_view name) {
    const auto names = names_of(Enum{});
    for (size_t i = 0; i < names.size(); ++i)
        if (names[i] == name)
            return static_cast<Enum>(i);
    return std::nullopt;
}

template <NamedEnum Enum>
Enum parse_enum(std::string_view name) {
    if (const auto value = find_enum<Enum>(name))
        return *value;
    std::string choices;
    for (const std::string_view choice : names_of(Enum{}))
        choices.append(choices.empty() ? "" : ", ").append(choice);
    fail_invalid("\"{}\" is not one of {}", name, choices);
}

} // namespace corral
