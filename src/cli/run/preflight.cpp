#include "cli/run/preflight.h"

#include "base/program.h"
#include "base/text.h"
#include "job/config.h"
#include "job/dependency.h"
#include "job/program_search.h"

#include <unistd.h>

#include <filesystem>

namespace corral::cli {
namespace {

using std::filesystem::path;

std::optional<Obstacle> unless_allowed(const path& file, int how, const std::string& doing) {
    if (access(file.c_str(), how) == 0)
        return std::nullopt;
    return Obstacle{format("{}: {}", doing, describe_errno(errno)), exit_corral_failed};
}

std::string search_path_in(const Context& context) {
    std::vector<std::string> folders{"/usr/local/bin", "/usr/bin", "/bin"};
    for (const std::string& variable : context.environment)
        if (variable.starts_with("PATH="))
            folders = split(variable.substr(5), ':');
    for (std::string& folder : folders)
        folder = path(context.cwd) / folder;
    return join(folders, ":");
}

std::optional<Obstacle> check_program(const std::string& name, const Context& context) {
    const std::string program = name.find('/') == std::string::npos
                                    ? name
                                    : (path(context.cwd) / name).lexically_normal().string();
    const std::string search_path = search_path_in(context);
    if (const int failure = predict_exec(program, search_path))
        return Obstacle{describe_exec_failure(name, failure), exit_status_for_exec(failure)};
    if (const auto fault = script_fault(program, search_path))
        return Obstacle{*fault, exit_status_for_exec(ENOEXEC)};
    return std::nullopt;
}

std::optional<Obstacle> check_interpreter(const std::string& script, const Request& request) {
    const Context& context = request.context;
    const std::vector<std::string> line = interpreter_of(script);
    auto found = check_program(line[0], context);
    if (!found && !request.hooks.login_profile && line.size() == 2 && line[0].ends_with("/env") &&
        line[1].find_first_of(" \t=") == std::string::npos && !line[1].starts_with('-'))
        found = check_program(line[1], context);
    if (found)
        found->message += " (the script's #! line names it)";
    return found;
}

/// Not a word like "none", a rank, a descriptor of the client's, or a name with a backslash.
bool names_a_file(const std::string& name) {
    return !name.empty() && name != "all" && name != "none" && name != "journal" &&
           !to_integer<int>(name) && !name.starts_with("/dev/") && !name.starts_with("/proc/") &&
           name.find('\\') == std::string::npos;
}

/// Of a pattern, it can check only the folder before the first "%".
std::optional<Obstacle> check_output(const path& cwd, const std::string& name, bool makes_folders) {
    if (!names_a_file(name))
        return std::nullopt;
    const size_t pattern = name.find('%');
    const path file = cwd / name.substr(0, pattern);
    const std::string doing = format("cannot open the output file {}", (cwd / name).string());
    std::error_code unknown;
    if (pattern == std::string::npos && is_directory(file, unknown))
        return Obstacle{format("{}: {}", doing, describe_errno(EISDIR)), exit_corral_failed};
    if (pattern == std::string::npos && exists(file, unknown))
        return unless_allowed(file, W_OK, doing);
    path folder = file.parent_path();
    // A folder that the pattern leads to may be there, and be the user's.
    const bool is_last =
        pattern == std::string::npos || name.find('/', pattern) == std::string::npos;
    while (makes_folders && !exists(folder, unknown) && folder.has_relative_path())
        folder = folder.parent_path();
    return unless_allowed(folder / ".", is_last ? W_OK : X_OK, doing);
}

std::optional<Obstacle> first_obstacle(const std::vector<std::string>& command,
                                       const Request& request, const Batch* batch) {
    const Context& context = request.context;
    const Streams& streams = request.streams;
    const path cwd = context.cwd;
    auto found = unless_allowed(cwd / ".", X_OK, "cannot change to the folder " + context.cwd);
    if (!found)
        found =
            batch ? check_interpreter(batch->script, request) : check_program(command[0], context);
    if (!found && names_a_file(streams.input) && streams.input.find('%') == std::string::npos)
        found = unless_allowed(cwd / streams.input, R_OK,
                               "cannot open the input file " + (cwd / streams.input).string());
    const bool default_file = streams.output.empty() && (batch || (request.detach && !streams.pty));
    const bool makes_folders = batch || request.resources.sweep;
    if (!found)
        found = check_output(
            cwd, default_file ? (batch ? "slurm-%j.out" : "corral-%J.out") : streams.output,
            makes_folders);
    return found ? found : check_output(cwd, streams.error, makes_folders);
}

bool has_prolog(Mode mode) {
    try {
        return !NodeConfig::load(Paths(mode).config, mode).policy.prolog.empty();
    } catch (const Error&) {
        return true; // The settings may be for root's eyes only.
    }
}

} // namespace

std::optional<Obstacle> preflight(Mode mode, const std::vector<std::string>& command,
                                  const Request& request, const Batch* batch) {
    if (request.job || !Dependency::parse(request.queueing.dependency).terms.empty())
        return std::nullopt;
    auto found = first_obstacle(command, request, batch);
    if (!found || !has_prolog(mode))
        return found;
    complain(format("unless the node's prolog mends it, the job will fail: {}", found->message));
    return std::nullopt;
}

} // namespace corral::cli
