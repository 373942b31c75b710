#include "helper/broadcast/filesystem.h"

#include "base/directory.h"
#include "base/error.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <tuple>

namespace corral::broadcast {
namespace {

constexpr int read_flags = O_RDONLY | O_NOFOLLOW | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
/// An old copy may be deeper than any that corral makes, but each level takes a descriptor.
constexpr int deepest_removal = 900;

bool remove_below(int parent, const std::string& name, const Pulse& pulse, int depth) {
    pulse();
    if (unlinkat(parent, name.c_str(), 0) == 0 || errno == ENOENT)
        return true;
    struct statx status {};
    if (statx(parent, name.c_str(), AT_SYMLINK_NOFOLLOW, STATX_TYPE | STATX_MODE, &status) < 0 ||
        !S_ISDIR(status.stx_mode) || (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0 ||
        depth == deepest_removal)
        return false;
    // A folder whose mode cannot be changed may be removable all the same.
    if ((status.stx_mode & S_IRWXU) != S_IRWXU)
        std::ignore = fchmodat(parent, name.c_str(), S_IRWXU, AT_SYMLINK_NOFOLLOW);
    if (const Fd folder = open_folder(parent, name))
        for (const std::string& entry : list_names(folder.get(), name))
            remove_below(folder.get(), entry, pulse, depth + 1);
    return unlinkat(parent, name.c_str(), AT_REMOVEDIR) == 0;
}

} // namespace

Fd open_folder(int parent, const std::string& name) {
    return Fd(openat(parent, name.c_str(), read_flags | O_DIRECTORY));
}

Fd open_file(int parent, const std::string& name) {
    return Fd(openat(parent, name.c_str(), read_flags));
}

std::vector<std::string> list_names(int folder, const std::string& path) {
    check(lseek(folder, 0, SEEK_SET), "cannot list {}", path);
    std::vector<std::string> names;
    alignas(dirent64) char entries[16384];
    while (const ssize_t size =
               check(getdents64(folder, entries, sizeof entries), "cannot list {}", path)) {
        for (const char* entry = entries; entry < entries + size;) {
            const std::string_view name = entry + offsetof(dirent64, d_name);
            if (name != "." && name != "..")
                names.emplace_back(name);
            entry += reinterpret_cast<const dirent64*>(entry)->d_reclen;
        }
    }
    std::sort(names.begin(), names.end());
    return names;
}

bool read_at(int file, char* target, uint64_t size, uint64_t offset) {
    for (uint64_t done = 0; done < size;) {
        errno = 0;
        const ssize_t count =
            pread(file, target + done, size - done, static_cast<off_t>(offset + done));
        if (count <= 0)
            return false;
        done += static_cast<uint64_t>(count);
    }
    return true;
}

std::optional<Extent> next_extent(int file, uint64_t from, uint64_t size) {
    if (from >= size)
        return std::nullopt;
    const off_t begin = lseek(file, static_cast<off_t>(from), SEEK_DATA);
    if (begin < 0)
        return errno == ENXIO ? std::nullopt : std::optional(Extent{from, size});
    if (static_cast<uint64_t>(begin) >= size)
        return std::nullopt;
    const off_t end = lseek(file, begin, SEEK_HOLE);
    return Extent{static_cast<uint64_t>(begin),
                  end > begin ? std::min(static_cast<uint64_t>(end), size) : size};
}

bool may_have_writers(int file) {
    // A writer that comes during the lease is announced by a signal, so make it a harmless one.
    if (fcntl(file, F_SETSIG, SIGURG) < 0 || fcntl(file, F_SETLEASE, F_RDLCK) < 0)
        return true;
    fcntl(file, F_SETLEASE, F_UNLCK);
    return false;
}

bool remove_tree(int parent, const std::string& name, const Pulse& pulse) {
    try {
        return remove_below(parent, name, pulse, 0);
    } catch (const Error&) {
        return false;
    }
}

std::string boot_mark() {
    static const std::string mark =
        read_file("/proc/sys/kernel/random/boot_id").value_or("unknown0").substr(0, 8);
    return mark;
}

std::string identity_of(const struct stat& status) {
    return format("{}:{:x}:{:x}", boot_mark(), status.st_dev, status.st_ino);
}

std::vector<std::string> lineage_of(int folder) {
    std::vector<std::string> lineage;
    struct stat status {};
    for (Fd current = Fd::duplicate(folder); current && fstat(current.get(), &status) == 0;
         current = Fd(openat(current.get(), "..", O_PATH | O_DIRECTORY | O_CLOEXEC))) {
        if (!lineage.empty() && lineage.back() == identity_of(status))
            break;
        lineage.push_back(identity_of(status));
    }
    return lineage;
}

std::pair<std::string, std::string> split_path(const std::string& path) {
    const size_t slash = path.rfind('/');
    if (slash == std::string::npos)
        return {".", path};
    return {path.substr(0, std::max<size_t>(slash, 1)), path.substr(slash + 1)};
}

} // namespace corral::broadcast
