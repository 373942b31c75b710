// The journal events of jobs and of the node. units/corral.catalog explains each.
#pragma once

#include "base/journal.h"
#include "job/record.h"

namespace corral::event {

inline constexpr JournalEvent submitted{"0d3c8b5f71a24e69b2f4c7a1e6d05938", Priority::Info};
inline constexpr JournalEvent pending{"8e27f4a6c0b9413d95d1a3c8f27e6b04", Priority::Info};
inline constexpr JournalEvent started{"3a91d6e0b7c54f82a8e5f0c4d1b72a69", Priority::Info};
inline constexpr JournalEvent controlled{"f6b02d94a1e7458cb3c9e5d7082a4f1b", Priority::Info};
inline constexpr JournalEvent step_ended{"71c5e8a3f92d4b06a4d8b1e3c6f9075d", Priority::Info};
inline constexpr JournalEvent job_ended{"b48a0f27d6c34e91875e2d9a3c1b6f80", Priority::Info};
inline constexpr JournalEvent keeper_died{"29e6c1b8047f4da5bc73f8e2a5d1940c", Priority::Error};
inline constexpr JournalEvent stepd_died{"82f1b6d3e9c04a57a3d5c8e0b4f69127", Priority::Error};
inline constexpr JournalEvent unkillable{"d07f3b6a8e5141c2a96b4c0e7f28d3a5", Priority::Error};
inline constexpr JournalEvent escaped{"5b7e2c90d4a1463f8c06f3a9e18d72b4", Priority::Warning};
inline constexpr JournalEvent gpus_idle{"c3a81f5e7d2b4096b1e4a7d90c6f5238", Priority::Notice};
inline constexpr JournalEvent hook_failed{"64a9d2c7e1b0483f8f25a7d6b3e0c914", Priority::Error};
inline constexpr JournalEvent output{"a5e14c80f3d7462b9c08e6b2d74f1a3e", Priority::Info};
inline constexpr JournalEvent drained{"1f8d5a3b9c6e47d0b7a2c4f9e0638d51", Priority::Warning};
inline constexpr JournalEvent undrained{"e3b7096c4a8f45e1a0d6f1c5b92e7d48", Priority::Notice};
inline constexpr JournalEvent told_slurm{"7a1c94e0b35d4f68a2c7e9d04b6f81c3", Priority::Notice};
inline constexpr JournalEvent reloaded{"97c2f5e1d0a6438b86e4b9d3a7c05f2e", Priority::Info};
inline constexpr JournalEvent reload_failed{"4d60a8f9b2c7419eb15c3e7a8d94f026", Priority::Error};
inline constexpr JournalEvent fault{"ca35e7d1608b4f74923fa0b8c6e1d5b7", Priority::Error};

/// An entry that carries the job, step and user.
JournalEntry about(const Record& record, const JournalEvent& event, std::string_view message);

void log_start(const Record& record);
/// The end, with a field for each of the record's.
void log_end(const Record& record);

} // namespace corral::event
