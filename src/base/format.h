// The project's one door to the fmt library.
#pragma once

#include <fmt/core.h>

#include <concepts>
#include <string>

namespace corral {

using fmt::format;

template <class... Args>
using FormatString = fmt::format_string<Args...>;

/// A type with a text form of its own; it can be formatted, and stored as a string.
template <class T>
concept HasText = requires(const T& value) {
    { value.text() } -> std::same_as<std::string>;
};

} // namespace corral

template <corral::HasText T>
struct fmt::formatter<T> {
    constexpr auto parse(fmt::format_parse_context& context) { return context.begin(); }

    auto format(const T& value, fmt::format_context& context) const {
        return fmt::format_to(context.out(), "{}", value.text());
    }
};
