#include "helper/streams/files.h"

#include "base/error.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <set>

namespace corral {
namespace {

using FileIdentity = std::pair<dev_t, ino_t>;

std::optional<FileIdentity> regular_file(int fd) {
    struct stat status {};
    if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return std::nullopt;
    return FileIdentity(status.st_dev, status.st_ino);
}

void make_folder_of(const std::filesystem::path& file) {
    std::error_code failure;
    std::filesystem::create_directories(file.parent_path(), failure);
    if (failure)
        fail_with_errno(failure.value(),
                        "cannot make the folder of the output file " + file.string());
}

} // namespace

StreamFiles::StreamFiles(const StreamPlan& plan) : inputs_(plan.ranks.size()) {
    for (size_t rank = 0; rank < inputs_.size(); ++rank)
        if (const std::string& path = plan.ranks[rank][0]; path.starts_with('/'))
            inputs_[rank].reset(check(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY),
                                      "cannot open the input file {}", path));
    std::vector<std::string> created;
    try {
        open_outputs(plan, created);
    } catch (const Error&) {
        for (const std::string& path : created)
            unlink(path.c_str());
        throw;
    }
    for (const auto& [path, file] : outputs_)
        if (!plan.options.append && regular_file(file.get()))
            check(ftruncate(file.get(), 0), "cannot empty {}", path);
}

void StreamFiles::open_outputs(const StreamPlan& plan, std::vector<std::string>& created) {
    std::set<std::optional<FileIdentity>> read{regular_file(STDIN_FILENO)};
    for (const Fd& input : inputs_)
        read.insert(regular_file(input.get()));
    read.erase(std::nullopt);

    constexpr int flags = O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY;
    for (const std::string& path : plan.output_files()) {
        if (path == StreamPlan::journal)
            continue;
        if (plan.is_script || plan.is_sweep)
            make_folder_of(path);
        Fd& file = outputs_[path];
        file.reset(open(path.c_str(), flags | O_EXCL, 0666));
        if (file)
            created.push_back(path);
        else
            file.reset(
                check(open(path.c_str(), flags, 0666), "cannot open the output file {}", path));
        if (read.contains(regular_file(file.get())))
            fail_invalid("the output file {} is also the input, which it would destroy", path);
    }
}

} // namespace corral
