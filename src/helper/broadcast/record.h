// The stream's inner layer: the records in a block, which describe a tree depth first.
#pragma once

#include "helper/broadcast/buffer.h"

#include <cstdint>
#include <ctime>

namespace corral::broadcast {

inline constexpr size_t deepest_folder = 200;
/// The unit of file content, and of comparison in an update.
inline constexpr size_t largest_chunk = 256 << 10;

enum class RecordType : uint8_t {
    Totals = 1, ///< size
    Folder,     ///< name, mode, time; what follows is inside it, up to its FolderEnd
    FolderEnd,
    File,     ///< name, mode, time, size; its chunks follow in order, and the gaps are holes
    Data,     ///< offset, size, and that many bytes
    Same,     ///< offset, size, digest: a chunk that the old copy has
    Symlink,  ///< name, time, and the target as bytes
    HardLink, ///< name, and as bytes the path of an earlier entry, from the top folder
};

struct Record {
    RecordType type = RecordType::Totals;
    std::string_view name = {}; ///< Empty for the top entry.
    uint32_t mode = 0;
    timespec modified = {};
    uint64_t offset = 0;
    uint64_t size = 0;
    uint64_t digest = 0;
    std::string_view bytes = {};
};

/// The bytes of a Data record are for the caller to append, so that they can be read in place.
void write_record(Buffer& block, const Record& record);

/// Takes the first record off a block. Its name is one harmless path component, or empty.
Record read_record(std::string_view& block);

bool is_entry_name(std::string_view name);

} // namespace corral::broadcast
