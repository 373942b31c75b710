// A sweep's one task, which runs as the user: reads commands from stdin, writes their output, and
// keeps each of the step keeper's slots busy.
#pragma once

#include "base/channel.h"
#include "base/worker.h"
#include "helper/sweep/command_output.h"
#include "helper/sweep/destinations.h"
#include "helper/sweep/numbering.h"
#include "helper/sweep/outcomes.h"

namespace corral::sweep {

class Feeder {
public:
    struct Options {
        Record sweep; ///< What file name patterns need.
        int slots = 1;
        std::string file; ///< What errors call the input.
        /// Patterns for a file per command, or empty.
        std::string output;
        std::string error;
        /// Gives what the sweeps that this one resumes have run.
        std::function<Numbering::Past()> recall;
    };

    explicit Feeder(Options options);

    /// Prints the tally, and gives the exit status.
    int run();

private:
    struct Slot {
        Slot(EventLoop& loop, const Options& options);

        Order order;
        CommandOutput output;
        std::optional<CommandOutput> error; ///< Without it, stderr goes to stdout's file.
    };
    static Destinations take_streams();

    void read_input();
    void fill_slots();
    void tell_count();
    void order(int index, std::string command);
    void on_result();
    void pass_output_on(Slot& slot, const Result& result);
    void conclude(Result result, const Error* unwritten);
    void release(int index);
    int sum_up();
    void show_progress();
    void clear_progress();

    Options options_;
    Destinations destinations_ = take_streams();
    EventLoop loop_;
    CommandList commands_{options_.file};
    Numbering numbering_;
    std::vector<std::unique_ptr<Slot>> idle_;
    std::map<int, std::unique_ptr<Slot>> running_;
    Outcomes outcomes_;
    /// The commands that it has ordered, and those of the input that it has yet to come to.
    int ordered_ = 0;
    std::optional<int> ahead_;
    std::optional<int> count_told_;
    std::optional<std::string> failure_;
    std::optional<int> interruption_;
    bool refused_ = false; ///< The keeper starts no more.
    Usec began_ = monotonic_now();
    /// How many commands the keeper runs at once for now.
    int room_ = options_.slots;
    int passing_on_ = 0;
    bool progress_shown_ = false;
    Watch input_;
    /// A slow reader then holds back the next commands, but none that runs against its time limit.
    Worker writer_{loop_};
};

} // namespace corral::sweep
