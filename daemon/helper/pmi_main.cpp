// corral-pmi: a step keeper starts it as the user when a task first calls MPI_Init, with its own
// socket as descriptor 3 and the step's listener as 4.
#include "base/channel.h"
#include "base/program.h"
#include "helper/mpi/server.h"

#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

int main(int argc, char** argv) {
    using namespace corral;
    return run_main(argc, argv, [](const std::vector<std::string>&) -> int {
        // It outlasts the tasks, to remove what they leave. A broken lease sends SIGIO.
        for (const int signal : {SIGPIPE, SIGTERM, SIGIO})
            std::signal(signal, SIG_IGN);
        ignore_users_signals();
        raise_soft_limit(RLIMIT_NOFILE);
        Fd keeper(3);
        auto packet = await_packet(keeper.get(), largest_message_packet);
        auto plan = packet ? unseal(std::move(*packet)).as<pmi::Plan>() : std::nullopt;
        if (!plan)
            fail_invalid("only a step keeper starts this program");
        pmi::Server server(std::move(keeper), Fd(4), std::move(*plan));
        server.run();
        _exit(0);
    });
}
