// corral submit, for those who set its flags in other words.
#pragma once

#include "cli/options.h"
#include "cli/run/narrator.h"
#include "cli/run/request_flags.h"
#include "job/batch.h"

namespace corral::cli {

// The parts that "corral rerun" shares.
void add_batch_flags(Flags& flags, RequestFlags& asked, Batch& batch, bool& wait);
/// Nothing for --test-only, whose answer goes to the narrator.
std::optional<Id> submit_batch(Invocation& invocation, const std::vector<std::string>& command,
                               const Request& request, Batch batch, bool test_only,
                               Narrator& narrator);
/// Prints the id, and gives the command's exit status.
int announce_job(Invocation& invocation, const std::optional<Id>& id, bool wait);

class SubmitCommand {
public:
    explicit SubmitCommand(Invocation& invocation);

    /// Reads the script that the first word names, unless there is a command to wrap.
    void load(std::vector<std::string> command, const std::optional<std::string>& wrap);
    /// The script's directives, then the variables', and then those options: later ones win.
    Arguments gather(const Arguments& command_line);
    /// Once the flags are set. Nothing for --test-only, whose answer goes to the narrator.
    std::optional<Id> submit(Narrator& narrator);

    Flags flags;
    RequestFlags asked;
    Batch batch;
    bool wait = false;

private:
    void fill_environment(Context& context) const;

    Invocation& invocation_;
    std::vector<std::string> command_;
    bool wraps_ = false;
    std::string export_file_;
};

} // namespace corral::cli
