#include "helper/mpi/shared_folder.h"

#include "base/error.h"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

namespace corral::pmi {

SharedFolder::SharedFolder(const Plan& plan) : path_(plan.folder()), marker_(plan.marker()) {
    // A scratch folder on a full disk costs only the second line of defence.
    mknod(marker_.c_str(), S_IFREG | 0600, 0);
    check(mkdir(path_.c_str(), 0700), "cannot make {}", path_);
}

SharedFolder::~SharedFolder() {
    std::error_code problem;
    std::filesystem::remove_all(path_, problem);
    if (!problem)
        unlink(marker_.c_str());
}

} // namespace corral::pmi
