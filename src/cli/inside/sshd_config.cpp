#include "cli/inside/sshd_config.h"

#include "base/format.h"
#include "base/text.h"

#include <algorithm>
#include <cctype>

namespace corral::cli {
namespace {

/// sshd gives up at 1000, with its own.
constexpr size_t most_ssh_variables = 900;

/// The client answers ClientAlive, so the connection of a laptop that sleeps ends in five minutes.
constexpr std::string_view fixed_sshd_settings = R"(AuthenticationMethods publickey
UsePAM no
PidFile none
LogLevel ERROR
PrintMotd no
PrintLastLog no
ClientAliveInterval 60
ClientAliveCountMax 4
X11Forwarding yes
AcceptEnv LANG LC_* COLORTERM
Subsystem sftp internal-sftp
)";

/// `special` are the letters that need an `escape` before them.
std::string escape_letters(std::string_view text, std::string_view special, char escape) {
    std::string escaped;
    for (const char letter : text) {
        if (special.find(letter) != std::string_view::npos)
            escaped += escape;
        escaped += letter;
    }
    return escaped;
}

std::string sshd_word(std::string_view text) {
    return '"' + escape_letters(text, "\"\\", '\\') + '"';
}

/// Not if it tells of the login that made the job, nor if no line of settings can hold it.
bool suits_a_session(const std::string& variable) {
    constexpr std::string_view of_a_login[] = {"_",     "DISPLAY",   "OLDPWD",     "PWD",
                                               "SHLVL", "STY",       "TERM",       "TMUX",
                                               "LANG",  "TMUX_PANE", "XAUTHORITY", "COLORTERM"};
    const std::string_view name = cut(variable, '=').first;
    return !name.empty() && name != variable && std::ranges::count(of_a_login, name) == 0 &&
           !name.starts_with("SSH_") && !name.starts_with("XDG_SESSION_") &&
           !name.starts_with("LC_") && variable.find_first_of("\r\n") == std::string::npos;
}

/// AllowUsers takes patterns, in which "@" and others have a meaning.
std::string pattern_for_user(std::string name) {
    std::ranges::replace_if(
        name,
        [](unsigned char letter) {
            return !std::isalnum(letter) && letter != '-' && letter != '_' && letter != '.';
        },
        '?');
    return name;
}

} // namespace

std::string sshd_config(const SshdSettings& settings) {
    Variables variables = settings.environment;
    std::erase_if(variables, [](const std::string& each) { return !suits_a_session(each); });
    // Otherwise tmux would find a server of the user's that runs outside the job.
    if (const auto scratch = find_variable(variables, "CORRAL_SCRATCH"))
        set_variable(variables, "TMUX_TMPDIR", *scratch);
    // corral's own come last.
    variables.erase(variables.begin(),
                    variables.end() -
                        static_cast<ptrdiff_t>(std::min(variables.size(), most_ssh_variables)));
    std::ranges::transform(variables, variables.begin(), sshd_word);
    return format("{}AllowUsers {}\nHostKey {}\n"
                  "AuthorizedKeysFile .ssh/authorized_keys .ssh/authorized_keys2 {}\nSetEnv {}\n",
                  fixed_sshd_settings, pattern_for_user(settings.user),
                  sshd_word(settings.host_key),
                  sshd_word(escape_letters(settings.more_keys, "%", '%')), join(variables, " "));
}

} // namespace corral::cli
