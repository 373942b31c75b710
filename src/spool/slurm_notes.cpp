#include "spool/slurm_notes.h"

#include "spool/slurm_note_files.h"

#include <array>

namespace corral {
namespace {

const char* file_of(SlurmNotes::Kind kind) {
    constexpr std::array names{slurm::unguarded_steps_note, "lost-steps", "silent-controller",
                               "missed-epilogs", "epilog"};
    return names.at(static_cast<size_t>(kind));
}

} // namespace

Directory public_folder(const std::string& path) {
    Directory folder = Directory::create(path, 0755);
    fchmod(folder.fd(), 0755);
    return folder;
}

void SlurmNotes::write(const std::string& name, std::string_view text) const {
    public_folder(runtime_ + "/slurm").replace(name, text, 0644);
}

void SlurmNotes::add(Kind kind) const {
    slurm::add_to_note(runtime_.c_str(), file_of(kind), kind == Kind::Epilog ? O_EXCL : 0);
}

SlurmNotes::Count SlurmNotes::count(Kind kind) const {
    struct stat file {};
    if (stat(path_of(file_of(kind)).c_str(), &file) < 0)
        return {};
    return {file.st_size, std::chrono::seconds(file.st_mtime)};
}

bool SlurmNotes::take_missed(const std::string& job_id) const {
    return unlink(path_of(slurm::missed_job_note + job_id).c_str()) == 0;
}

} // namespace corral
