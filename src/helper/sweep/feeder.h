// A sweep's one task, which runs as the user: reads commands from stdin, opens their output, and
// keeps each of the step keeper's slots busy.
#pragma once

#include "base/event_loop.h"
#include "helper/sweep/command_list.h"
#include "helper/sweep/command_output.h"
#include "helper/sweep/tally.h"

namespace corral::sweep {

class Feeder {
public:
    struct Options {
        Record sweep; ///< What file name patterns need.
        int slots = 1;
        /// Patterns for a file per command, or empty.
        std::string output;
        std::string error;
        std::function<bool(int index, const std::string& command)> is_done;
    };

    explicit Feeder(Options options);

    /// Prints the tally, and gives the exit status.
    int run();

private:
    struct Slot {
        Order order;
        CommandOutput output;
        std::optional<CommandOutput> error; ///< Without it, stderr goes to stdout's file.
    };

    void read_input();
    void fill_slots();
    void order(int index, std::string command);
    void on_result();
    void pass_output_on(Slot& slot);
    void show_progress();
    void clear_progress();

    Options options_;
    EventLoop loop_;
    CommandList commands_;
    int next_index_ = 0;
    std::vector<Slot> idle_;
    std::map<int, Slot> running_;
    Tally tally_;
    std::optional<std::string> failure_;
    std::optional<int> interruption_;
    bool progress_shown_ = false;
    Watch input_;
};

} // namespace corral::sweep
