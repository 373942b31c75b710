#include "base/cpu_set.h"

#include "base/error.h"
#include "base/text.h"

#include <bit>

namespace corral {

CpuSet::CpuSet(std::initializer_list<int> cpus) {
    for (const int cpu : cpus)
        add(cpu);
}

CpuSet CpuSet::parse(std::string_view text) {
    CpuSet set;
    for (const std::string& range : corral::words(join(split(text, ','), " "))) {
        const auto [low, high] = cut(range, '-');
        const auto first = to_integer<int>(low);
        const auto last = low.size() == range.size() ? first : to_integer<int>(high);
        if (!first || !last || *first > *last || *last >= capacity)
            fail_invalid("\"{}\" is not a list like 0-3,8 of numbers below {}", text, capacity);
        for (int cpu = *first; cpu <= *last; ++cpu)
            set.add(cpu);
    }
    return set;
}

CpuSet CpuSet::parse_mask(std::string_view text) {
    const std::string_view digits = text.substr(lowercase(text).starts_with("0x") ? 2 : 0);
    if (digits.empty() || digits.size() > capacity / 4 ||
        digits.find_first_not_of("0123456789abcdefABCDEF") != std::string_view::npos)
        fail_invalid("\"{}\" is not a hexadecimal mask like 0xf0", text);
    CpuSet set;
    for (size_t bit = 0; bit < digits.size() * 4; ++bit)
        if (*to_integer<unsigned>(digits.substr(digits.size() - 1 - bit / 4, 1), 16) >> bit % 4 &
            1U)
            set.add(static_cast<int>(bit));
    return set;
}

void CpuSet::add(int cpu) {
    if (cpu < 0 || cpu >= capacity)
        fail_invalid("{} is not a CPU number", cpu);
    const auto bit = static_cast<size_t>(cpu);
    words_.resize(std::max(words_.size(), bit / 64 + 1));
    words_[bit / 64] |= uint64_t{1} << bit % 64;
}

bool CpuSet::has(int cpu) const {
    const auto bit = static_cast<size_t>(cpu);
    return bit / 64 < words_.size() && (words_[bit / 64] >> bit % 64 & 1U) != 0;
}

int CpuSet::count() const {
    int total = 0;
    for (const uint64_t word : words_)
        total += std::popcount(word);
    return total;
}

std::vector<int> CpuSet::members() const {
    std::vector<int> cpus;
    for (size_t i = 0; i < words_.size(); ++i)
        for (uint64_t word = words_[i]; word != 0; word &= word - 1)
            cpus.push_back(static_cast<int>(i * 64) + std::countr_zero(word));
    return cpus;
}

std::string CpuSet::text() const {
    std::string text;
    for (const int cpu : members()) {
        if (!has(cpu - 1))
            text += format("{}{}", text.empty() ? "" : ",", cpu);
        else if (!has(cpu + 1))
            text += format("-{}", cpu);
    }
    return text;
}

std::string CpuSet::mask() const {
    std::string text = format("0x{:x}", empty() ? 0 : words_.back());
    for (size_t i = words_.size(); i > 1; --i)
        text += format("{:016x}", words_[i - 2]);
    return text;
}

CpuSet CpuSet::operator|(const CpuSet& other) const {
    CpuSet result = *this;
    result.words_.resize(std::max(words_.size(), other.words_.size()));
    for (size_t i = 0; i < other.words_.size(); ++i)
        result.words_[i] |= other.words_[i];
    return result;
}

CpuSet CpuSet::operator-(const CpuSet& other) const {
    CpuSet result = *this;
    for (size_t i = 0; i < std::min(words_.size(), other.words_.size()); ++i)
        result.words_[i] &= ~other.words_[i];
    while (!result.empty() && result.words_.back() == 0)
        result.words_.pop_back();
    return result;
}

} // namespace corral
