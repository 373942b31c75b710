// What corrald and a transfer's receiver tell each other.
#pragma once

#include "helper/broadcast/placement.h"

namespace corral::broadcast {

inline constexpr const char* node_service = "org.corral.Node1";
inline constexpr const char* node_path = "/org/corral/Node1";

inline std::string transfer_path(int64_t id) {
    return format("{}/transfer/{}", node_path, id);
}

struct CopyOptions : PlacementOptions {
    bool preserve = false;
    bool update = false;

    static void fields(auto& self, auto&& visit) {
        PlacementOptions::fields(self, visit);
        visit("preserve", self.preserve);
        visit("update", self.update);
    }
};

/// The receiver's stdin: a sealed file, because a unit's settings are public and are not bytes.
struct Assignment {
    int version = 1;
    int64_t transfer = 0; ///< 0 if no daemon is involved.
    bool session = false;
    Placement placement;
    /// If set, the receiver reads this path itself, not a stream.
    std::string source = {};
    bool preserve = false;
    bool update = false;

    static void fields(auto& self, auto&& visit) {
        visit("version", self.version);
        visit("transfer", self.transfer);
        visit("session", self.session);
        visit("placement", self.placement);
        visit("source", self.source);
        visit("preserve", self.preserve);
        visit("update", self.update);
    }
};

enum class TransferState { Running, Completed, Failed, Cancelled, Lost };

constexpr auto names_of(TransferState) {
    return std::to_array<std::string_view>({"running", "completed", "failed", "cancelled", "lost"});
}

/// For a receiver that systemd has stopped. `job` is empty if it has none.
inline std::string cancellation_reason(const std::string& job) {
    return "the transfer was cancelled" + (job.empty() ? "" : format(", or job {} ended", job));
}

struct TransferStatus {
    TransferState state = TransferState::Running;
    std::string reason = {};
    Progress progress = {};

    static void fields(auto& self, auto&& visit) {
        visit("state", self.state);
        visit("reason", self.reason);
        Progress::fields(self.progress, visit);
    }
};

} // namespace corral::broadcast
