#include "helper/broadcast/source.h"

#include "base/error.h"
#include "helper/broadcast/record.h"

#include <fcntl.h>

#include <climits>

namespace corral::broadcast {
namespace {

std::string resolve(const std::string& path) {
    char resolved[PATH_MAX];
    check(realpath(path.c_str(), resolved) ? 0 : -1, "cannot read {}", path);
    return resolved;
}

Entry examine(Entry entry) {
    check(fstatat(entry.parent, entry.link.c_str(), &entry.status, AT_SYMLINK_NOFOLLOW),
          "cannot read {}", entry.path);
    const mode_t mode = entry.status.st_mode;
    if (!S_ISREG(mode) && !S_ISDIR(mode) && !S_ISLNK(mode))
        fail(ErrorKind::Unsupported, "{} is a {}; only files, folders and links can be sent",
             entry.path,
             S_ISFIFO(mode)   ? "pipe"
             : S_ISSOCK(mode) ? "socket"
                              : "device");
    return entry;
}

struct Walk {
    void descend(const Entry& entry, size_t depth) const {
        visit(entry);
        if (!S_ISDIR(entry.status.st_mode))
            return;
        if (depth == deepest_folder)
            fail(ErrorKind::LimitExceeded, "{} is more than {} folders deep", entry.path, depth);
        const Fd folder = open_folder(entry.parent, entry.link);
        check(folder.get(), "cannot read {}", entry.path);
        const std::string prefix = depth == 0 ? "" : entry.inside + "/";
        for (const std::string& name : list_names(folder.get(), entry.path))
            descend(examine({folder.get(), name, name, prefix + name, entry.path + "/" + name, {}}),
                    depth + 1);
        leave();
    }

    const std::function<void(const Entry&)>& visit;
    const std::function<void()>& leave;
};

} // namespace

Source::Source(const std::string& path)
    : path_(resolve(path)), top_(examine({AT_FDCWD, path_, "", "", path, {}}).status) {
    const std::string folder = split_path(path_).first;
    const Fd parent(
        check(open(folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC), "cannot read {}", folder));
    lineage_ = lineage_of(parent.get());
    lineage_.insert(lineage_.begin(), identity_of(top_));
}

Source::Source(const std::map<std::string, std::string>& files) {
    top_.st_mode = S_IFDIR | 0755;
    top_.st_mtim.tv_sec = time(nullptr);
    for (const auto& [name, path] : files)
        gathered_[name] = resolve(path);
}

void Source::walk(const std::function<void(const Entry&)>& visit,
                  const std::function<void()>& leave) const {
    const Walk walk{visit, leave};
    if (!path_.empty()) {
        const Entry top = examine({AT_FDCWD, path_, "", "", path_, {}});
        if ((top.status.st_mode & S_IFMT) != (top_.st_mode & S_IFMT))
            fail(ErrorKind::Failed, "{} changed while it was being sent", path_);
        return walk.descend(top, 0);
    }
    visit({AT_FDCWD, "", "", "", "", top_});
    for (const auto& [name, path] : gathered_)
        walk.descend(examine({AT_FDCWD, path, name, name, path, {}}), 1);
    leave();
}

} // namespace corral::broadcast
