// File system calls for walking and changing trees without ever following a symbolic link.
#pragma once

#include "base/fd.h"

#include <sys/stat.h>

#include <cstdint>
#include <functional>
#include <optional>

namespace corral::broadcast {

/// Called often during long work, to show peers that it goes on.
using Pulse = std::function<void()>;

/// Empty, with errno set, if it is no folder or cannot be read.
Fd open_folder(int parent, const std::string& name);
/// The same for a file. It never waits, even if the name has become a FIFO.
Fd open_file(int parent, const std::string& name);

/// Sorted, without "." and "..". `path` is for errors.
std::vector<std::string> list_names(int folder, const std::string& path);

/// False if the file ends first, with errno 0, or cannot be read.
bool read_at(int file, char* target, uint64_t size, uint64_t offset);

struct Extent {
    uint64_t begin;
    uint64_t end;
};

/// The first stretch between `from` and `size` that is no hole.
std::optional<Extent> next_extent(int file, uint64_t from, uint64_t size);

/// Removes a file or tree, read-only folders too, but nothing that is mounted in it. Gives whether
/// it is gone.
bool remove_tree(int parent, const std::string& name, const Pulse& pulse);

/// A word that is equal for two files, on any hosts, only if they are the same file.
std::string identity_of(const struct stat& status);
/// The identities of a folder and of each one above it.
std::vector<std::string> lineage_of(int folder);

/// A word that differs between the boots of a machine.
std::string boot_mark();

/// "/a/b" gives "/a" and "b".
std::pair<std::string, std::string> split_path(const std::string& path);

/// False only if no process has the file open or mapped for writing, which the kernel tells only to
/// its owner and to root.
bool may_have_writers(int file);

} // namespace corral::broadcast
