// A step's helper: opens its files and relays its streams, as the user.
#pragma once

#include "base/channel.h"
#include "helper/streams/files.h"
#include "helper/streams/input_fanout.h"
#include "helper/streams/outputs.h"
#include "helper/streams/terminal.h"

namespace corral {

class Helper {
public:
    /// Its own stdin, stdout and stderr are the client's.
    Helper(Fd keeper, StreamPlan plan);

    /// Returns when there is nothing left to relay. Failures are told to the keeper.
    void run();

private:
    void open_streams();
    void prepare_rank(size_t rank);
    Fd input_for(size_t rank);
    void on_keeper();
    void on_message(Message message);
    void finish();
    void report(int exit_code, const std::string& message) const;

    Fd keeper_;
    StreamPlan plan_;
    bool shares_input_ = plan_.shares_input();
    EventLoop loop_;
    std::optional<StreamFiles> files_;
    InputFanout input_;
    std::optional<Outputs> outputs_;
    std::optional<Terminal> terminal_;
    std::vector<std::string> remarks_;
    Watch keeper_watch_;
};

} // namespace corral
