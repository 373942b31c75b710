// A count of bytes, as people type it and read it.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace corral {

class Bytes {
public:
    constexpr Bytes() = default;
    constexpr explicit Bytes(int64_t count) : count_(count) {}

    /// "512K", "1.5G", "4 GiB"; all powers of 1024. A bare number counts `bare_unit`s.
    static Bytes parse(std::string_view text, Bytes bare_unit);

    constexpr int64_t count() const { return count_; }
    /// "1.5 GiB".
    std::string text() const;

    constexpr auto operator<=>(const Bytes&) const = default;
    constexpr Bytes operator+(Bytes other) const { return Bytes(count_ + other.count_); }
    constexpr Bytes operator-(Bytes other) const { return Bytes(count_ - other.count_); }
    constexpr Bytes operator*(int64_t factor) const { return Bytes(count_ * factor); }

private:
    int64_t count_ = 0;
};

inline constexpr Bytes kibibyte{1 << 10};
inline constexpr Bytes mebibyte{1 << 20};
inline constexpr Bytes gibibyte{1 << 30};
inline constexpr Bytes pebibyte{1LL << 50};

} // namespace corral
