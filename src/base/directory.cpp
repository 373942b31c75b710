#include "base/directory.h"

#include "base/error.h"
#include "base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

namespace corral {
namespace {

constexpr int directory_flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
constexpr size_t largest_small_file = 64 << 20;

/// The last two are for a cgroup and a process that have just gone.
bool is_absence(int error) {
    return error == ENOENT || error == ENOTDIR || error == ENODEV || error == ESRCH;
}

std::optional<std::string> read_at(int directory, const std::string& name) {
    const Fd file(openat(directory, name.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
    if (!file)
        return std::nullopt;
    try {
        return read_all(file.get(), largest_small_file);
    } catch (const Error&) {
        return std::nullopt;
    }
}

} // namespace

std::optional<std::string> read_file(const std::string& path) {
    return read_at(AT_FDCWD, path);
}

std::string text_in(const std::string& path) {
    return std::string(trim(read_file(path).value_or("")));
}

std::string fact_in(const std::string& path, std::string_view prefix) {
    return fact_among(read_file(path).value_or(""), prefix);
}

std::vector<std::string> names_in(const std::string& directory, std::string_view prefix) {
    const auto opened = Directory::open_if_exists(directory);
    std::vector<std::string> names = opened ? opened->list() : std::vector<std::string>();
    std::erase_if(names, [&](const std::string& name) { return !name.starts_with(prefix); });
    return names;
}

void replace_file(const std::string& path, std::string_view content, mode_t mode) {
    const size_t name = path.rfind('/') + 1;
    Directory(name == 0 ? "." : path.substr(0, std::max<size_t>(name - 1, 1)))
        .replace(path.substr(name), content, mode);
}

Directory::Directory(const std::string& path)
    : fd_(check(::open(path.c_str(), directory_flags), "cannot open {}", path)), path_(path) {}

std::optional<Directory> Directory::open_if_exists(const std::string& path) {
    return open_at(AT_FDCWD, path, path);
}

std::optional<Directory> Directory::child(const std::string& name) const {
    return open_at(fd(), name, path_of(name));
}

std::optional<Directory> Directory::open_at(int parent, const std::string& name,
                                            const std::string& path) {
    Fd fd(openat(parent, name.c_str(), directory_flags));
    if (!fd && is_absence(errno))
        return std::nullopt;
    check(fd.get(), "cannot open {}", path);
    return Directory(std::move(fd), path);
}

Directory Directory::create(const std::string& path, mode_t mode) {
    if (auto existing = open_if_exists(path))
        return std::move(*existing);
    const size_t slash = path.rfind('/');
    if (slash == std::string::npos)
        return Directory(".").make_child(path, mode);
    return create(path.substr(0, std::max<size_t>(slash, 1)), 0755)
        .make_child(path.substr(slash + 1), mode);
}

Fd Directory::open(const std::string& name, int flags, mode_t mode) const {
    return Fd(check(openat(fd(), name.c_str(), flags | O_CLOEXEC | O_NOCTTY, mode),
                    "cannot open {}/{}", path_, name));
}

Directory Directory::make_child(const std::string& name, mode_t mode) const {
    if (mkdirat(fd(), name.c_str(), mode) < 0 && errno != EEXIST)
        check(-1, "cannot make {}/{}", path_, name);
    return {open(name, directory_flags | O_NOFOLLOW), path_of(name)};
}

bool Directory::has(const std::string& name) const {
    return faccessat(fd(), name.c_str(), F_OK, 0) == 0;
}

std::vector<std::string> Directory::list(Kind kind) const {
    struct Close {
        void operator()(DIR* stream) const { closedir(stream); }
    };
    Fd own(openat(fd(), ".", directory_flags));
    const std::unique_ptr<DIR, Close> stream(own ? fdopendir(own.get()) : nullptr);
    if (!stream && is_absence(errno))
        return {};
    check(stream ? own.release() : -1, "cannot list {}", path_);
    std::vector<std::string> names;
    while (const dirent* entry = readdir(stream.get())) {
        const std::string_view name = entry->d_name;
        const bool may_be_folder = entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN;
        if (name != "." && name != ".." && (kind == Kind::Any || may_be_folder))
            names.emplace_back(name);
    }
    std::sort(names.begin(), names.end());
    return names;
}

std::optional<std::string> Directory::read(const std::string& name) const {
    return read_at(fd(), name);
}

void Directory::write(const std::string& name, std::string_view content) const {
    check(::write(open(name, O_WRONLY).get(), content.data(), content.size()),
          "cannot write {} to {}/{}", content, path_, name);
}

void Directory::replace(const std::string& name, std::string_view content, mode_t mode) const {
    const std::string draft = format(".{}.{}", name, gettid());
    const Fd file = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, mode);
    try {
        write_all(file.get(), content);
        check(fchmod(file.get(), mode), "chmod");
        check(fsync(file.get()), "fsync");
        check(renameat(fd(), draft.c_str(), fd(), name.c_str()), "rename");
    } catch (const Error& error) {
        unlinkat(fd(), draft.c_str(), 0);
        fail_with_errno(error.error_number(), "cannot write " + path_of(name));
    }
    sync();
}

void Directory::remove(const std::string& name) const {
    if (unlinkat(fd(), name.c_str(), 0) < 0 && errno != ENOENT)
        check(-1, "cannot remove {}/{}", path_, name);
}

void Directory::sync() const {
    check(fsync(fd()), "cannot sync {}", path_);
}

} // namespace corral
