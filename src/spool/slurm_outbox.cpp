#include "spool/slurm_outbox.h"

#include "base/host.h"
#include "base/journal.h"
#include "base/text.h"
#include "job/record.h"
#include "spool/slurm_notes.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>
#include <map>

namespace corral {
namespace {

void file_request(const std::string& folder, const SlurmRequest& request) {
    // One review serves for any number of them.
    const Usec time = request.deed == SlurmDeed::Review ? 0us : request.time;
    public_folder(folder).replace(format("{:020}-{}.{}", time.count(),
                                         request.job_id + "-" + request.step_id,
                                         name_of(request.deed)),
                                  to_json(to_value(request)));
}

} // namespace

SlurmRequest SlurmRequest::about(const Record& kept, SlurmDeed deed, std::string text) {
    // Only slurmctld's answer gives a job its partition.
    return {.deed = deed,
            .text = std::move(text),
            .job_id = kept.slurm_job_id.value(),
            .step_id = kept.slurm_step_id.value_or(""),
            .uid = kept.uid,
            .restarts = kept.labels.partition ? std::optional(kept.restarts) : std::nullopt};
}

std::array<std::string, 2> SlurmOutbox::folders() const {
    return {paths_.runtime + "/for-slurm", paths_.state + "/for-slurm"};
}

bool SlurmOutbox::is_served() const {
    return paths_.runtime == Paths(Mode::System).runtime && belongs_to_slurm() &&
           access(internal_program("corral-slurm-agent").c_str(), F_OK) == 0;
}

void SlurmOutbox::post(const SlurmRequest& request) const {
    // A job of Slurm's is proof enough, however its slurmd was started.
    if (request.job_id.empty() && !is_served())
        return;
    const auto [memory, disk] = folders();
    for (const std::string& folder :
         request.by == SlurmAsker::Administrator ? std::vector{disk, memory} : std::vector{memory})
        try {
            return file_request(folder, request);
        } catch (const Error& error) {
            log(Priority::Error, "cannot leave a request for Slurm: {}", error.what());
        }
}

std::vector<SlurmOutbox::Waiting> SlurmOutbox::waiting() const {
    std::map<std::string, Waiting> by_name;
    for (const std::string& folder : folders())
        for (const std::string& name : names_in(folder, "0"))
            if (const auto deed = find_enum<SlurmDeed>(cut(name, '.').second))
                by_name.try_emplace(name, Waiting{folder + "/" + name, *deed});
    std::vector<Waiting> all;
    all.reserve(by_name.size());
    for (auto& named : by_name)
        all.push_back(std::move(named.second));
    return all;
}

Fd SlurmOutbox::watch() const {
    Fd changes(check(inotify_init1(IN_CLOEXEC), "cannot watch the requests for Slurm"));
    for (const std::string& folder : folders())
        inotify_add_watch(changes.get(), folder.c_str(), IN_MOVED_TO | IN_DELETE);
    return changes;
}

std::string SlurmOutbox::trouble() const {
    return text_in(SlurmNotes(paths_).path_of("trouble"));
}

void SlurmOutbox::set_trouble(const std::string& text) const {
    SlurmNotes(paths_).write("trouble", text);
}

std::string SlurmOutbox::remark() const {
    return text_in(SlurmNotes(paths_).path_of("remark"));
}

void SlurmOutbox::set_remark(const std::string& text) const {
    SlurmNotes(paths_).write("remark", text);
}

} // namespace corral
