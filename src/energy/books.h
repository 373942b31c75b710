// The files in /run that keepers and the energy service share. A reboot clears them.
//
//     accounts/KEY          an Opening, from the keeper
//     accounts/KEY.closed   a job's Closing, from the keeper
//     statement             the tariff, the service's counters and every balance
//     status                a Report, for anyone to read
//     node                  the node's total as one line of text: see node_line.h
#pragma once

#include "base/directory.h"
#include "base/fields.h"
#include "energy/report.h"
#include "energy/tariff.h"

namespace corral::energy {

inline constexpr int books_version = 1;
inline constexpr std::string_view closed_suffix = ".closed";

inline std::string books_path(const Paths& paths) {
    return paths.runtime + "-energy";
}

/// What a job's record says, for the service to take out of the idle share.
struct Closing {
    double joules = 0;
    Usec cpu_used{};

    static void fields(auto& self, auto&& visit) {
        visit("joules", self.joules);
        visit("cpu_used_usec", self.cpu_used);
    }
};

template <class Entry>
std::string encode_entry(const Entry& entry) {
    return to_cbor(to_value(entry).set("version", books_version));
}

/// Nothing if the file is missing or not yet whole.
template <class Entry>
std::optional<Entry> decode_entry(const std::optional<std::string>& bytes) {
    try {
        return bytes ? std::optional(from_value<Entry>(parse_cbor(*bytes))) : std::nullopt;
    } catch (const Error&) {
        return std::nullopt;
    }
}

/// What the service last told anyone; nothing if it is not running.
std::optional<Report> read_status(const Paths& paths);

/// The usage_usec of an open cpu.stat.
std::optional<Usec> read_cpu_usage(int cpu_stat);
std::optional<Usec> read_cpu_usage(const std::string& cgroup);
/// For an opening that has parts. One that has gone counts again once it is in `ended_cpu`.
Usec cpu_of_parts(const Opening& opening);

/// One file, replaced whole at each interval, so that a crash can neither lose nor repeat a charge.
/// Balances are rows of one size in the order of their keys: a keeper reads only a few.
class Statement {
public:
    static void write(const Directory& books, const Tariff& outlook, const std::string& counters,
                      const std::vector<Balance>& sorted_balances);

    /// Throws if it is missing or damaged.
    explicit Statement(const std::string& books);

    /// For the time until the next statement.
    Tariff outlook() const;
    std::string counters() const;
    size_t size() const { return header_.rows; }
    Balance at(size_t row) const;
    std::optional<Balance> find(std::string_view key) const;

private:
    struct Header {
        std::array<char, 4> magic{'c', 'r', 'l', 'E'};
        uint32_t version = books_version;
        uint32_t outlook_size = 0;
        uint32_t counters_size = 0;
        uint32_t row_size = sizeof(Balance);
        uint32_t rows = 0;
    };
    size_t row_offset(size_t row) const;
    void read(void* destination, size_t size, size_t offset) const;

    Fd file_;
    Header header_;
};

} // namespace corral::energy
