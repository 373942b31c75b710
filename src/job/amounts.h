// How much there is of each kind of resource. A kind is only a name.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace corral {

/// The kinds that every node has. CPUs and GPUs are also listed, since it matters which a job gets.
namespace kind {
inline constexpr std::string_view jobs = "jobs";
inline constexpr std::string_view cpus = "cpus";
inline constexpr std::string_view gpus = "gpus";
/// What caps and fair turns count of GPUs, which may be shared: millionths of a card.
inline constexpr std::string_view gpu_parts = "gpu-parts";
inline constexpr std::string_view memory = "memory";
/// What comes before the name of a licence.
inline constexpr std::string_view license = "license/";
} // namespace kind

inline constexpr int64_t parts_of_gpu = 1'000'000;

struct Amount {
    std::string kind;
    int64_t count = 0;

    bool operator==(const Amount&) const = default;

    static void fields(auto& self, auto&& visit) {
        visit("kind", self.kind);
        visit("count", self.count);
    }
};

using Amounts = std::vector<Amount>;

inline int64_t amount_of(const Amounts& amounts, std::string_view kind) {
    for (const Amount& each : amounts)
        if (each.kind == kind)
            return each.count;
    return 0;
}

inline void add_to(Amounts& amounts, std::string_view kind, int64_t count) {
    for (Amount& each : amounts)
        if (each.kind == kind)
            return static_cast<void>(each.count += count);
    amounts.push_back({std::string(kind), count});
}

/// "8 CPUs", "4 GiB of memory", "2 of license/ansys".
std::string describe(const Amount& amount);
/// "ansys:2,matlab".
Amounts parse_licenses(std::string_view text);

} // namespace corral
