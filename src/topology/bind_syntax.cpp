// Parses --cpu-bind, --mem-bind, --gpu-bind and -m.
#include "base/error.h"
#include "base/text.h"
#include "topology/binding.h"
#include "topology/gpu_binding.h"

#include <map>

namespace corral {
namespace {

constexpr int longest_list = 8192;

/// "verbose,map_cpu:0,2*3" has the words "verbose" and "map_cpu", and the list 0, 2, 2, 2.
struct Clauses {
    explicit Clauses(std::string_view text) {
        bool masks = false;
        for (const std::string& piece :
             text.empty() ? std::vector<std::string>() : split(text, ',')) {
            const auto [word, first] = cut(trim(piece), ':');
            if (word.starts_with("map_") || word.starts_with("mask_")) {
                masks = word.starts_with("mask_");
                add(first, masks);
            } else if (!list.empty() && !word.empty() &&
                       word.find_first_not_of("0123456789abcdefABCDEFxX*") == std::string::npos) {
                add(word, masks);
                continue;
            }
            if (word == "v" || word == "verbose" || word == "q" || word == "quiet")
                verbose = word[0] == 'v';
            else
                names.emplace_back(word);
        }
    }

    void add(std::string_view entry, bool mask) {
        const auto [value, times] = cut(entry, '*');
        const CpuSet set =
            mask ? CpuSet::parse_mask(value) : CpuSet{parse_count(value, 0, CpuSet::capacity - 1)};
        if (set.empty())
            fail_invalid("the mask {} is empty", value);
        const int count = value.size() == entry.size() ? 1 : parse_count(times, 1, longest_list);
        list.insert(list.end(), static_cast<size_t>(count), set);
        if (list.size() > longest_list)
            fail_invalid("the list has more than {} entries", longest_list);
    }

    /// The one kind that the words name.
    template <class Kind>
    Kind kind(const std::map<std::string, Kind>& kinds, const char* choices) const {
        if (names.empty())
            return Kind{};
        const auto known = kinds.find(names[0]);
        if (known == kinds.end() || names.size() > 1)
            fail_invalid("\"{}\" is not one of {}", join(names, ","), choices);
        return known->second;
    }

    std::vector<std::string> names;
    bool verbose = false;
    std::vector<CpuSet> list;
};

} // namespace

CpuBind CpuBind::parse(std::string_view text) {
    const Clauses clauses(text);
    const Kind kind =
        clauses.kind<Kind>({{"none", Kind::None},
                            {"no", Kind::None},
                            {"rank", Kind::Threads},
                            {"threads", Kind::Threads},
                            {"thread", Kind::Threads},
                            {"cores", Kind::Cores},
                            {"core", Kind::Cores},
                            {"sockets", Kind::Sockets},
                            {"socket", Kind::Sockets},
                            {"ldoms", Kind::Ldoms},
                            {"ldom", Kind::Ldoms},
                            {"map_cpu", Kind::List},
                            {"mask_cpu", Kind::List}},
                           "none, threads, cores, sockets, ldoms, map_cpu:LIST, mask_cpu:LIST");
    return {kind, clauses.verbose, clauses.list};
}

CpuSet CpuBind::listed(int ntasks) const {
    CpuSet all;
    for (size_t rank = 0; rank < list.size() && rank < static_cast<size_t>(ntasks); ++rank)
        all = all | list[rank];
    return all;
}

MemBind MemBind::parse(std::string_view text) {
    Clauses clauses(text);
    const bool prefer = std::erase(clauses.names, "prefer") + std::erase(clauses.names, "p") > 0;
    const Kind kind = clauses.kind<Kind>({{"none", Kind::None},
                                          {"no", Kind::None},
                                          {"local", Kind::Local},
                                          {"map_mem", Kind::List},
                                          {"mask_mem", Kind::List}},
                                         "none, local, map_mem:LIST, mask_mem:LIST");
    return {kind, clauses.verbose, prefer, clauses.list};
}

GpuBind GpuBind::parse(std::string_view text) {
    const Clauses clauses(text);
    const Kind kind = clauses.kind<Kind>({{"none", Kind::None},
                                          {"closest", Kind::Closest},
                                          {"per_task", Kind::PerTask},
                                          {"single", Kind::Single},
                                          {"map_gpu", Kind::List},
                                          {"mask_gpu", Kind::List}},
                                         "none, closest, per_task:N, single:N, map_gpu:LIST, "
                                         "mask_gpu:LIST");
    const bool counts = kind == Kind::PerTask || kind == Kind::Single;
    const int count = counts ? parse_count(cut(cut(text, ':').second, ',').first, 1, 4096) : 1;
    return {kind, static_cast<size_t>(count), clauses.list};
}

Distribution parse_distribution(std::string_view text) {
    // What follows a comma, and a plane's size, say how to spread over nodes.
    const std::vector<std::string> levels = split(cut(text, ',').first, ':');
    for (const std::string& level : levels)
        if ((level != "block" && level != "cyclic" && level != "fcyclic" && level != "*" &&
             !level.starts_with("plane=") && !text.empty()) ||
            levels.size() > 3)
            fail_invalid("\"{}\" is not block, cyclic, or a pair like block:cyclic", text);
    return levels[levels.size() > 1 ? 1 : 0] == "block" ? Distribution::Block
                                                        : Distribution::Cyclic;
}

} // namespace corral
