#include "keeper/job/batch_script.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/sendfile.h>
#include <unistd.h>

namespace corral {

std::string script_path(const JobPolicy& policy, const Id& job) {
    return policy.scratch_of(job) + ".script";
}

Fd take_script(message::AddStep& step, const JobPolicy& policy) {
    if (!step.batch)
        return {};
    std::vector<std::string> command = interpreter_of(step.batch->script);
    command.push_back(script_path(policy, step.status.id().job()));
    if (!step.command.empty())
        command.insert(command.end(), step.command.begin() + 1, step.command.end());
    step.command = std::move(command);
    Fd script = make_memory_file(std::exchange(step.batch->script, {}));
    malloc_trim(0);
    return script;
}

void install_script(const Fd& script, const std::string& path, const Identity& owner) {
    unlink(path.c_str()); // A power loss leaves the copy of an earlier run.
    const Fd copy(check(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0500),
                        "cannot make {}", path));
    off_t copied = 0;
    while (check(sendfile(copy.get(), script.get(), &copied, 1 << 20), "cannot write {}", path) >
           0) {
    }
    if (geteuid() == 0)
        check(fchown(copy.get(), owner.uid, owner.gid), "cannot hand over {}", path);
}

} // namespace corral
