// What the nodes of a broadcast tell each other besides the data: the Opening goes down the tree,
// and Reports come up. Both only ever gain fields.
#pragma once

#include "base/duration.h"
#include "base/hostlist.h"
#include "helper/broadcast/frame.h"
#include "helper/broadcast/placement.h"

#include <functional>

namespace corral::broadcast {

inline constexpr int widest_fanout = 64;

/// What the origin is about to send.
struct Offer {
    bool tree = false;
    bool preserve = false; ///< Times are to be kept.
    bool update = false;   ///< A survey comes first.
    /// Frame N after the Opening, pings aside, has its checksum seeded with this plus N.
    int64_t seed = 0;
    /// The identity of the source, then of each folder above it.
    std::vector<std::string> lineage;

    static void fields(auto& self, auto&& visit) {
        visit("tree", self.tree);
        visit("preserve", self.preserve);
        visit("update", self.update);
        visit("seed", self.seed);
        visit("lineage", self.lineage);
    }
};

/// How a relay reaches the hosts below it, and its own receiver.
struct Route {
    /// The command that starts a relay; "%h" stands for the host.
    std::vector<std::string> launcher;
    int fanout = 2;
    Usec timeout = 30s; ///< Of silence, after which a peer counts as stalled.
    bool session = false;
    bool direct = false; ///< Receivers are started without corrald.

    /// How often a peer must show that it lives.
    Usec heartbeat() const { return std::min<Usec>(timeout / 4, 1s); }

    static void fields(auto& self, auto&& visit) {
        visit("launcher", self.launcher);
        visit("fanout", self.fanout);
        visit("timeout_usec", self.timeout);
        visit("session", self.session);
        visit("direct", self.direct);
    }
};

struct Opening {
    Offer offer;
    Route route;
    std::string destination;
    PlacementOptions options;
    std::string host; ///< The name by which the origin knows the node that reads this.
    Hosts below;      ///< The hosts that this node is to serve.

    Frame seal() const;
    static Opening open(Frame frame);

    static void fields(auto& self, auto&& visit) {
        visit("offer", self.offer);
        visit("route", self.route);
        visit("destination", self.destination);
        visit("options", self.options);
        visit("host", self.host);
        visit("below", self.below);
    }
};

enum class ReportType {
    Alive,
    Accepted, ///< This host has taken the offer.
    Ready,    ///< Every host from here down has taken or refused the offer.
    Needs,    ///< Chunks that one of them lacks.
    Surveyed, ///< No more Needs will come.
    Copied,
    Failed,
    IsSource, ///< The destination is the source itself, and was left alone.
};

constexpr auto names_of(ReportType) {
    return std::to_array<std::string_view>(
        {"alive", "accepted", "ready", "needs", "surveyed", "copied", "failed", "is-source"});
}

/// One line of text, because srun holds output back until a line ends, and because a login script
/// may print lines of its own.
struct Report {
    ReportType type = ReportType::Alive;
    std::string host = {}; ///< Of an outcome or acceptance. A receiver leaves it empty.
    std::string cause = {};
    std::vector<int64_t> chunks = {}; ///< Pairs of first and count.

    bool is_outcome() const { return type >= ReportType::Copied; }
    std::string line() const;
    /// Nothing if the line is no report. Throws if it is a damaged one.
    static std::optional<Report> from_line(std::string_view line);

    static void fields(auto& self, auto&& visit) {
        visit("type", self.type);
        visit("host", self.host);
        visit("cause", self.cause);
        visit("chunks", self.chunks);
    }
};

using Reporter = std::function<void(const Report&)>;

/// The chunks of an update that have to be sent, by their number in the stream.
class Needs {
public:
    static constexpr int64_t most_chunks = 1 << 27;

    void add(int64_t first, int64_t count);
    void add(const Report& report);
    bool has(int64_t chunk) const;
    /// As Needs reports, then Surveyed.
    void report(const Reporter& send) const;

private:
    std::vector<bool> needed_;
};

} // namespace corral::broadcast
