// Times, sizes and names as Slurm's commands print them.
#pragma once

#include "base/bytes.h"
#include "base/duration.h"
#include "cli/screen.h"

#include <sys/types.h>

#include <optional>

namespace corral::cli::slurm {

/// squeue's: 0:07, 2:03:00, 1-02:00:00.
std::string short_clock(Usec duration);
/// sacct's for CPU time: 01:02.345, and from an hour on 01:02:03.
std::string cpu_time(Usec duration);
/// 2026-03-01T14:00:00, or as SLURM_TIME_FORMAT has it.
std::string date_or(std::optional<Usec> moment, const char* absent);

/// --units and --noconvert.
struct Units {
    /// 'K' to 'P'. Without it, the largest that loses nothing.
    std::optional<char> fixed;
    bool raw = false;
};
/// Of what Slurm counts in MiB: "100M", "1.50G".
std::string mebibytes(Bytes size, const Units& units = {});
/// Of what it counts in bytes: "1356K".
std::string bytes(Bytes size, const Units& units = {});

std::string padded(std::string_view text, size_t width, bool to_right);

struct Owner {
    std::string name;
    gid_t gid;
    std::string group;
};
/// Looks each user up once.
const Owner& owner(uid_t uid);

} // namespace corral::cli::slurm
