// A set of CPUs (or NUMA nodes), by the kernel's numbers.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace corral {

class CpuSet {
public:
    /// The most CPUs that Linux can be built for.
    static constexpr int capacity = 8192;

    CpuSet() = default;
    CpuSet(std::initializer_list<int> cpus);

    /// "0-3,8", with commas or spaces between the ranges.
    static CpuSet parse(std::string_view text);
    /// "0xf0", of any length.
    static CpuSet parse_mask(std::string_view text);

    void add(int cpu);
    bool has(int cpu) const;
    bool empty() const { return words_.empty(); }
    int count() const;
    bool within(const CpuSet& other) const { return (*this - other).empty(); }
    bool meets(const CpuSet& other) const { return !(*this & other).empty(); }
    std::vector<int> members() const;

    std::string text() const;
    std::string mask() const;
    /// The bitmap as the kernel's affinity calls take it.
    const std::vector<uint64_t>& words() const { return words_; }

    CpuSet operator|(const CpuSet& other) const;
    CpuSet operator&(const CpuSet& other) const { return *this - (*this - other); }
    CpuSet operator-(const CpuSet& other) const;
    bool operator==(const CpuSet&) const = default;

private:
    std::vector<uint64_t> words_; ///< Never ends in a zero, so equal sets compare equal.
};

} // namespace corral
