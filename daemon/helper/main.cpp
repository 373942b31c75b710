// corral-helper: a step keeper starts it as the user, with its socket as descriptor 3.
#include "base/program.h"
#include "helper/streams/helper.h"

#include <sys/resource.h>

#include <csignal>

int main(int argc, char** argv) {
    using namespace corral;
    return run_main(argc, argv, [](const std::vector<std::string>&) {
        // It outlasts the tasks, to pass on what they write as they end.
        for (const int signal : {SIGPIPE, SIGTERM, SIGXFSZ})
            std::signal(signal, SIG_IGN);
        ignore_users_signals();
        raise_soft_limit(RLIMIT_NOFILE);
        Fd keeper(3);
        auto packet = await_packet(keeper.get(), largest_message_packet);
        auto plan = packet ? unseal(std::move(*packet)).as<StreamPlan>() : std::nullopt;
        if (!plan)
            fail_invalid("only a step keeper starts this program");
        Helper(std::move(keeper), std::move(*plan)).run();
        return 0;
    });
}
