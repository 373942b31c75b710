#include "spool/slurm_notes.h"

#include "base/fd.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

namespace corral {

std::string SlurmNotes::path_of(Kind kind) const {
    constexpr std::array names{"unguarded-steps", "lost-steps", "silent-controller", "epilog"};
    return folder_ + "/" + names.at(static_cast<size_t>(kind));
}

void SlurmNotes::add(Kind kind) const {
    // The modes are set apart, since each of the writers has its own umask.
    for (const std::string& folder : {folder_.substr(0, folder_.rfind('/')), folder_})
        if (mkdir(folder.c_str(), 0755) == 0)
            chmod(folder.c_str(), 0755);
    const int once = kind == Kind::Epilog ? O_EXCL : 0;
    const Fd file(
        open(path_of(kind).c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | once, 0600));
    if (file && write(file.get(), "\n", 1) == 1)
        fchmod(file.get(), 0644);
}

SlurmNotes::Count SlurmNotes::count(Kind kind) const {
    struct stat file {};
    if (stat(path_of(kind).c_str(), &file) < 0)
        return {};
    return {file.st_size, std::chrono::seconds(file.st_mtime)};
}

} // namespace corral
