#include "keeper/slurm/controller.h"

#include "base/directory.h"
#include "base/fields.h"
#include "base/text.h"

#include <sys/stat.h>
#include <unistd.h>

namespace corral {
namespace {

constexpr Usec patience_with_controller = 1min;
constexpr Usec node_size_lasts = 1h;

std::optional<Usec> time_of_change(const std::string& path) {
    struct stat file {};
    if (stat(path.c_str(), &file) < 0)
        return std::nullopt;
    return std::chrono::seconds(file.st_mtim.tv_sec) + Usec(file.st_mtim.tv_nsec / 1000);
}

} // namespace

SlurmController::SlurmController(EventLoop& loop, Reaper& reaper, const Paths& paths,
                                 slurm::Registration job)
    : loop_(loop), reaper_(reaper), job_(std::move(job)),
      node_file_(slurm::socket_folder(paths) + "/node-size") {}

std::optional<slurm::NodeSize> SlurmController::known_node() const {
    const auto stored = read_file(node_file_);
    if (!stored || time_of_change(job_.slurm_conf) > time_of_change(node_file_))
        return std::nullopt;
    try {
        return from_value<slurm::NodeSize>(parse_json(*stored));
    } catch (const Error&) {
        return std::nullopt;
    }
}

bool SlurmController::node_is_stale() const {
    return !known_node() || time_of_change(node_file_) < wall_now() - node_size_lasts;
}

/// Slurm's library may have logged something before it.
slurm::Answer SlurmController::read_answer(const std::string& output) const {
    const std::string_view said = trim(output);
    auto answer = from_value<slurm::Answer>(parse_json(said.substr(said.rfind('\n') + 1)));
    try {
        if (answer.node)
            replace_file(node_file_, to_json(to_value(*answer.node)), 0600);
    } catch (const Error&) { // The next job will ask again.
    }
    if (!answer.node)
        answer.node = known_node();
    return answer;
}

void SlurmController::ask(Reply reply) {
    std::vector<std::string> command{internal_program("corral-slurm-query"), job_.job_id};
    if (!job_.node.empty() && node_is_stale())
        command.push_back(job_.node);
    std::vector<std::string> environment;
    if (!job_.slurm_conf.empty())
        environment.push_back("SLURM_CONF=" + job_.slurm_conf);
    const auto run = [&] {
        check(execve(command[0].c_str(), to_argv(command).data(), to_argv(environment).data()),
              "cannot run {}", command[0]);
    };
    const auto done = [this, reply](TimedChild::Result result) {
        child_.reset();
        std::optional<slurm::Answer> answer;
        try {
            if (result.failure.empty())
                answer = read_answer(result.output);
        } catch (const Error& error) {
            result.failure = format("gave no answer: {}", error.what());
        }
        reply(answer ? &*answer : nullptr, "corral-slurm-query " + result.failure);
    };
    try {
        child_.emplace(loop_, reaper_, patience_with_controller, run, done);
    } catch (const Error& error) {
        reply(nullptr, error.what());
    }
}

} // namespace corral
