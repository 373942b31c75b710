#include "helper/broadcast/stage.h"

#include "base/host.h"
#include "base/journal.h"
#include "helper/broadcast/record.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <future>

namespace corral::broadcast {
namespace {

/// Where the old tree waits, on a file system that cannot exchange two names.
constexpr const char* aside_suffix = ".old";

/// The folder may be shared with other hosts, whose copies are not ours to judge.
std::string host_prefix() {
    return format(".corral-{:016x}-", checksum(host_name()));
}

std::string hidden_name_of(const Placement& placement) {
    return format("{}{}-{}", host_prefix(), boot_mark(), placement.token);
}

Fd open_parent(const std::string& destination) {
    return Fd(open(split_path(destination).first.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
}

bool exists(int folder, const std::string& name) {
    return faccessat(folder, name.c_str(), F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

void clear(int folder, const Placement& placement, const Pulse& pulse) {
    const auto [parent, name] = split_path(placement.destination);
    const std::string hidden = hidden_name_of(placement);
    const std::string aside = hidden + aside_suffix;
    std::vector<std::string> unwanted{hidden};
    if (exists(folder, name))
        unwanted.push_back(aside);
    else
        renameat(folder, aside.c_str(), folder, name.c_str());
    for (const std::string& leftover : unwanted)
        if (exists(folder, leftover) && !remove_tree(folder, leftover, pulse))
            log(Priority::Warning, "cannot remove all of {}/{}", parent, leftover);
}

/// A machine that lost power could not clear up after itself.
void clear_earlier_boots(int parent, const Pulse& pulse) {
    const Fd folder = open_folder(parent, ".");
    if (!folder)
        return;
    const std::string prefix = host_prefix();
    for (const std::string& name : list_names(folder.get(), "the destination's folder")) {
        struct stat status {};
        if (name.starts_with(prefix) && !name.starts_with(prefix + boot_mark()) &&
            !name.ends_with(aside_suffix) &&
            fstatat(parent, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            status.st_uid == geteuid())
            remove_tree(parent, name, pulse);
    }
}

void sync_file_system(int parent, const std::string& destination, const Pulse& pulse) {
    const Fd folder = open_folder(parent, ".");
    auto synced = std::async(std::launch::async,
                             [&] { check(syncfs(folder.get()), "cannot sync {}", destination); });
    while (synced.wait_for(100ms) != std::future_status::ready)
        pulse();
    synced.get();
}

} // namespace

Stage::Stage(Placement placement, const Offer& offer, Pulse pulse)
    : placement_(std::move(placement)), tree_(offer.tree),
      replace_(placement_.options.force || offer.update), pulse_(std::move(pulse)),
      name_(split_path(destination()).second), hidden_(hidden_name_of(placement_)),
      folder_(open_parent(destination())) {
    check(folder(), "cannot write {}", destination());
    if (!is_entry_name(name_))
        fail_invalid("{} does not end in a name for the copy", destination());
    check_overlap(offer);
    check_destination();
    check(faccessat(folder(), ".", W_OK | X_OK, 0), "cannot write {}", destination());
    clear_earlier_boots(folder(), pulse_);
}

Stage::~Stage() {
    clear(folder(), placement_, pulse_);
}

void Stage::check_overlap(const Offer& offer) const {
    const std::vector<std::string> above = lineage_of(folder());
    const std::string& expected = placement_.options.folder_identity;
    if (!expected.empty() && (above.empty() || above.front() != expected))
        fail(ErrorKind::Unsupported,
             "{} is a private mount, which the node's services do not see (add --direct)",
             split_path(destination()).first);
    const std::vector<std::string>& source = offer.lineage;
    if (source.empty())
        return;
    if (std::count(above.begin(), above.end(), source.front()) > 0)
        fail_invalid("{} is inside the source", destination());
    struct stat status {};
    if (fstatat(folder(), name_.c_str(), &status, 0) < 0)
        return;
    if (identity_of(status) == source.front())
        throw DestinationIsSource(destination());
    if (tree_ && std::count(source.begin(), source.end(), identity_of(status)) > 0)
        fail_invalid("{} holds the source, which replacing it would delete", destination());
}

bool Stage::check_destination() const {
    struct stat status {};
    if (fstatat(folder(), name_.c_str(), &status, AT_SYMLINK_NOFOLLOW) < 0) {
        check(errno == ENOENT ? 0 : -1, "cannot write {}", destination());
        return false;
    }
    if (S_ISLNK(status.st_mode))
        fail_invalid("{} is a symbolic link (name its target, or remove it)", destination());
    if (S_ISDIR(status.st_mode) && !tree_)
        fail_invalid("{} is a folder (end it with \"/\" to copy into it)", destination());
    if (tree_ ? !S_ISDIR(status.st_mode) : !S_ISREG(status.st_mode))
        fail_invalid("{} is not a {}, so it is not replaced", destination(),
                     tree_ ? "folder" : "regular file");
    if (!replace_)
        fail_invalid("{} exists (add --force to replace it)", destination());
    return true;
}

void Stage::publish() {
    if (placement_.options.sync)
        sync_file_system(folder(), destination(), pulse_);
    const bool occupied = check_destination();
    if (replace_ && !tree_)
        check(renameat(folder(), hidden_.c_str(), folder(), name_.c_str()), "cannot replace {}",
              destination());
    else if (occupied)
        swap_trees();
    else
        rename_new();
    if (placement_.options.sync)
        sync_file_system(folder(), destination(), pulse_);
}

void Stage::rename_new() const {
    const char* from = hidden_.c_str();
    int result = renameat2(folder(), from, folder(), name_.c_str(), RENAME_NOREPLACE);
    // NFS and Lustre take no flags. These two replace nothing either, but for an empty folder.
    if (result < 0 && errno == EINVAL)
        result = tree_ ? renameat(folder(), from, folder(), name_.c_str())
                       : linkat(folder(), from, folder(), name_.c_str(), 0);
    if (result < 0 && (errno == EEXIST || errno == ENOTEMPTY) && check_destination())
        return swap_trees(); // Another transfer came first.
    check(result, "cannot make {}", destination());
}

void Stage::swap_trees() const {
    int result = renameat2(folder(), hidden_.c_str(), folder(), name_.c_str(), RENAME_EXCHANGE);
    if (result < 0 && errno == EINVAL) {
        result = renameat(folder(), name_.c_str(), folder(), (hidden_ + aside_suffix).c_str());
        if (result == 0)
            result = renameat(folder(), hidden_.c_str(), folder(), name_.c_str());
    }
    check(result, "cannot replace {}", destination());
}

void sweep(const Placement& placement, const Pulse& pulse) {
    if (const Fd folder = open_parent(placement.destination))
        clear(folder.get(), placement, pulse);
}

} // namespace corral::broadcast
