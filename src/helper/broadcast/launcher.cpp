#include "helper/broadcast/launcher.h"

#include "base/error.h"
#include "base/text.h"

#include <utility>

namespace corral::broadcast {
namespace {

constexpr std::string_view host_mark = "%h";

/// Splits at spaces, as rsync's -e does: quotes hold a word together, and nothing is expanded.
std::vector<std::string> split_command(std::string_view text) {
    std::vector<std::string> command;
    bool in_word = false;
    char quote = 0;
    for (const char letter : text) {
        if (!quote && (letter == ' ' || letter == '\t' || letter == '\n')) {
            in_word = false;
            continue;
        }
        if (!std::exchange(in_word, true))
            command.emplace_back();
        if (letter == quote || (!quote && (letter == '\'' || letter == '"')))
            quote = quote ? '\0' : letter;
        else
            command.back() += letter;
    }
    if (quote || command.empty())
        fail_invalid("--rsh: \"{}\" is empty or lacks a closing quote", text);
    return command;
}

} // namespace

std::vector<std::string> make_launcher(std::string_view rsh, const std::string& remote_corral,
                                       const std::string& slurm_job) {
    // ssh gives the command to a shell and srun does not, so it must read the same either way.
    if (shell_quote(remote_corral) != remote_corral || remote_corral.starts_with('-') ||
        remote_corral.find('%') != std::string::npos)
        fail_invalid("--remote-corral: \"{}\" is not a plain path", remote_corral);
    std::vector<std::string> launcher = split_command(rsh);
    const std::string program = launcher[0].substr(launcher[0].rfind('/') + 1);
    const bool names_host = rsh.find(host_mark) != std::string_view::npos;
    if (program == "ssh" && !names_host) {
        // ssh keeps the first value that it sees, so the user's own come first. Its default cipher
        // is several times slower than AES on any server.
        launcher.insert(launcher.end(), {"-T", "-x", "-oBatchMode=yes", "-oConnectTimeout=10",
                                         "-oCiphers=^aes128-gcm@openssh.com", "-oCompression=no",
                                         "-oClearAllForwardings=yes", "%h"});
    } else if (program == "srun" && !names_host) {
        launcher.insert(launcher.begin() + 1,
                        {"--nodes=1", "--ntasks=1", "--nodelist=%h", "--overlap", "--quiet",
                         "--cpu-bind=none", "--mpi=none", "--chdir=/", "--input=all",
                         "--export=ALL", "--job-name=corral-bcast"});
        if (!slurm_job.empty())
            launcher.push_back("--jobid=" + slurm_job);
    } else if (!names_host) {
        launcher.emplace_back(host_mark);
    }
    launcher.insert(launcher.end(), {remote_corral, "bcast", "--as-relay"});
    return launcher;
}

std::vector<std::string> launch_command(std::vector<std::string> launcher,
                                        const std::string& host) {
    for (std::string& word : launcher)
        for (size_t at = 0; (at = word.find(host_mark, at)) != std::string::npos; at += host.size())
            word.replace(at, host_mark.size(), host);
    return launcher;
}

} // namespace corral::broadcast
