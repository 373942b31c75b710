// The project's one way to the fmt library.
#pragma once

// From fmt 11, which has base.h, vformat() is in format.h. Before, the smaller header will do.
#if __has_include(<fmt/base.h>)
#include <fmt/format.h>
#else
#include <fmt/core.h>
#endif

#include <concepts>
#include <string>

namespace corral {

template <class... Args>
using FormatString = fmt::format_string<Args...>;

/// An object, because a call of a function by this name would also find std::format.
inline constexpr struct Formatter {
    template <class... Args>
    [[nodiscard]] std::string operator()(FormatString<Args...> text, Args&&... args) const {
#if FMT_VERSION < 110000
        return fmt::vformat(text, fmt::make_format_args(args...));
#else
        return fmt::vformat(text.get(), fmt::make_format_args(args...));
#endif
    }
} format{};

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
