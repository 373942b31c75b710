// When a job's owner wants word of it, and how: by mail, or through a command.
#pragma once

#include <array>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace corral {

enum class MailEvent {
    Begin,
    End,
    Fail,
    Requeue,
    InvalidDepend,
    TimeLimit,
    TimeLimit50,
    TimeLimit80,
    TimeLimit90,
    /// This mail is sent unasked.
    IdleGpus,
    /// No event, but a wish: mail for each element, and not for the array as a whole.
    ArrayTasks,
};

constexpr auto names_of(MailEvent) {
    return std::to_array<std::string_view>({"begin", "end", "fail", "requeue", "invalid_depend",
                                            "time_limit", "time_limit_50", "time_limit_80",
                                            "time_limit_90", "idle_gpus", "array_tasks"});
}

/// --mail-type: those names, "all" or "none", in any case and with commas between.
std::set<MailEvent> parse_mail_events(std::string_view text);
/// --mail-user. None that it gives can be read as a flag, a file, a program or a further header.
std::vector<std::string> parse_mail_addresses(std::string_view text);
/// Throws unless --notify can take it.
void validate_notify_command(std::string_view command);

struct Mail {
    std::string events;
    std::string addresses; ///< Empty for the job's owner.
    /// --notify: a shell command.
    std::optional<std::string> notify = {};

    bool is_wanted() const { return !events.empty() || notify; }
    /// Those that are named. If none is, a command still runs at the end.
    std::set<MailEvent> wanted_events() const;

    static void fields(auto& self, auto&& visit) {
        visit("mail_type", self.events);
        visit("mail_user", self.addresses);
        visit("notify", self.notify);
    }
};

} // namespace corral
