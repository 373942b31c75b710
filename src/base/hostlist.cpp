#include "base/hostlist.h"

#include "base/error_place.h"
#include "base/text.h"
#include "base/text_file.h"

#include <algorithm>
#include <map>
#include <unordered_set>

namespace corral {
namespace {

constexpr size_t longest_host_name = 253;
constexpr size_t most_digits = 18;
/// A host file may name each host once for every task.
constexpr size_t most_repeated_names = 64 * most_hosts;
constexpr const char* digits = "0123456789";

[[noreturn]] void fail_too_many() {
    fail(ErrorKind::LimitExceeded, "a hostlist may name at most {} hosts", most_hosts);
}

void check_host_name(const std::string& name) {
    const auto allowed = [](char letter) {
        return (letter > 0 && std::isalnum(letter)) || letter == '.' || letter == '-' ||
               letter == '_';
    };
    if (name.size() > longest_host_name || name.starts_with('-') ||
        !std::all_of(name.begin(), name.end(), allowed))
        fail_invalid("\"{}\" is not a host name (letters, digits, \".\", \"-\" and \"_\")",
                     ellipsize(printable(name), 60));
}

/// What stands between brackets: "1-3,07".
std::vector<std::string> expand_ranges(std::string_view ranges) {
    std::vector<std::string> numbers;
    for (const std::string& range : split(ranges, ',')) {
        const auto ends = cut(range, '-');
        const std::string_view from = trim(ends.first);
        const std::string_view to = ends.first.size() == range.size() ? from : trim(ends.second);
        const auto first = to_integer<uint64_t>(from);
        const auto last = to_integer<uint64_t>(to);
        if (!first || !last || *first > *last || std::max(from.size(), to.size()) > most_digits)
            fail_invalid("\"[{}]\" is not a range like [1-8,12]", ellipsize(printable(range), 60));
        if (*last - *first >= most_hosts - numbers.size())
            fail_too_many();
        for (uint64_t number = *first; number <= *last; ++number)
            numbers.push_back(format("{:0{}}", number, from.size()));
    }
    return numbers;
}

Hosts expand_pattern(std::string_view pattern) {
    Hosts names{""};
    while (!pattern.empty()) {
        const size_t end = pattern.find(pattern[0] == '[' ? ']' : '[');
        std::vector<std::string> endings;
        if (pattern[0] != '[')
            endings.emplace_back(pattern.substr(0, end));
        else if (end == std::string_view::npos)
            fail_invalid("\"{}\" lacks its \"]\"", ellipsize(printable(pattern), 60));
        else
            endings = expand_ranges(pattern.substr(1, end - 1));
        pattern.remove_prefix(std::min(end, pattern.size()) + (pattern[0] == '['));
        if (names.size() * endings.size() > most_hosts)
            fail_too_many();
        Hosts longer;
        for (const std::string& name : names)
            for (const std::string& ending : endings)
                check_host_name(longer.emplace_back(name + ending));
        names = std::move(longer);
    }
    return names;
}

/// Commas and white space divide them, except in brackets.
std::vector<std::string_view> patterns_in(std::string_view text) {
    std::vector<std::string_view> patterns;
    size_t start = 0;
    bool in_brackets = false;
    for (size_t at = 0; at <= text.size(); ++at) {
        const char letter = at < text.size() ? text[at] : ',';
        in_brackets = at < text.size() && (letter == '[' || (in_brackets && letter != ']'));
        if (in_brackets || std::string_view(", \t\r\n").find(letter) == std::string_view::npos)
            continue;
        if (at > start)
            patterns.push_back(text.substr(start, at - start));
        start = at + 1;
    }
    return patterns;
}

class HostCollector {
public:
    void add(const std::vector<std::string_view>& patterns) {
        for (const std::string_view pattern : patterns)
            add_pattern(pattern);
    }

    Hosts take() {
        if (hosts_.empty())
            fail_invalid("it names no host");
        return std::move(hosts_);
    }

private:
    void add_pattern(std::string_view pattern) {
        for (std::string& name : expand_pattern(pattern)) {
            if (seen_.insert(name).second)
                hosts_.push_back(std::move(name));
            if (hosts_.size() > most_hosts || ++names_ > most_repeated_names)
                fail_too_many();
        }
    }

    Hosts hosts_;
    std::unordered_set<std::string> seen_;
    size_t names_ = 0;
};

/// Open MPI writes "n1 slots=4", MPICH "n1:4" and Slurm "n1*4".
std::string without_slots(std::string_view line) {
    std::vector<std::string> kept;
    for (std::string word : words(line)) {
        const size_t mark = word.find_last_of(":*");
        if (mark != std::string::npos && to_integer<unsigned>(word.substr(mark + 1)))
            word.resize(mark);
        if (word.starts_with('=') && kept.size() > 1) // "slots = 4"
            kept.pop_back();
        if (kept.empty() || word.find('=') == std::string::npos)
            kept.push_back(std::move(word));
    }
    return join(kept, " ");
}

/// LSF and LAM write "n1 4", and "uniq -c" writes "4 n1". Among numbers alone, the first is a name.
std::vector<std::string_view> without_counts(std::vector<std::string_view> patterns) {
    const auto is_count = [](std::string_view pattern) {
        return pattern.find_first_not_of(digits) == std::string_view::npos;
    };
    if (std::ranges::all_of(patterns, is_count))
        patterns.resize(std::min<size_t>(patterns.size(), 1));
    else
        std::erase_if(patterns, is_count);
    return patterns;
}

std::string pattern_of(std::string_view prefix, const std::vector<std::string>& numbers) {
    std::vector<std::string> ranges;
    for (size_t first = 0, next = 1; first < numbers.size(); first = next++) {
        const std::string& from = numbers[first];
        uint64_t value = to_integer<uint64_t>(from).value_or(0);
        while (next < numbers.size() && numbers[next] == format("{:0{}}", ++value, from.size()))
            ++next;
        ranges.push_back(next == first + 1 ? from : from + "-" + numbers[next - 1]);
    }
    return std::string(prefix) + (numbers.size() == 1 ? ranges[0] : "[" + join(ranges, ",") + "]");
}

} // namespace

Hosts expand_hostlist(std::string_view text) {
    HostCollector hosts;
    hosts.add(patterns_in(text));
    return hosts.take();
}

Hosts parse_host_file(std::string_view content) {
    HostCollector hosts;
    for (int number = 1; const std::string& line : text_lines(content))
        with_place(format("line {}", number++), [&] {
            hosts.add(without_counts(patterns_in(without_slots(cut(line, '#').first))));
        });
    return hosts.take();
}

std::string compress_in_order(const Hosts& hosts) {
    const auto parts_of = [](std::string_view host) {
        const size_t start = host.find_last_not_of(digits) + 1;
        return host.size() - start > most_digits
                   ? std::pair(host, std::string_view())
                   : std::pair(host.substr(0, start), host.substr(start));
    };
    std::vector<std::string> patterns;
    for (auto host = hosts.begin(); host != hosts.end();) {
        const std::string_view prefix = parts_of(*host).first;
        std::vector<std::string> numbers;
        for (; host != hosts.end() && parts_of(*host).first == prefix &&
               !parts_of(*host).second.empty();
             ++host)
            numbers.emplace_back(parts_of(*host).second);
        patterns.push_back(numbers.empty() ? *host++ : pattern_of(prefix, numbers));
    }
    return join(patterns, ",");
}

std::string compress_hostlist(const Hosts& hosts) {
    // Numbers stay text, ordered by width first, so that "n01" and "n1" remain two hosts.
    std::map<std::string, std::vector<std::string>> numbers_of;
    std::vector<std::string> patterns;
    for (const std::string& host : hosts) {
        const size_t start = host.find_last_not_of(digits) + 1;
        if (start == host.size() || host.size() - start > most_digits)
            patterns.push_back(host);
        else
            numbers_of[host.substr(0, start)].push_back(host.substr(start));
    }
    for (auto& [prefix, numbers] : numbers_of) {
        std::ranges::sort(numbers, {},
                          [](std::string_view number) { return std::pair(number.size(), number); });
        patterns.push_back(pattern_of(prefix, numbers));
    }
    std::sort(patterns.begin(), patterns.end());
    return join(patterns, ",");
}

} // namespace corral
