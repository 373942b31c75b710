// corral-users: looks users up for corrald, whose sandbox has no network for NIS or LDAP.
#include "accounts/lookup.h"
#include "base/program.h"

#include <unistd.h>

#include <thread>

int main(int argc, char** argv) {
    using namespace corral;
    return run_main(argc, argv, [](const std::vector<std::string>& arguments) {
        if (!arguments.empty())
            fail_invalid("only corrald starts this program");
        EventLoop loop;
        const auto answer = [](const Message& asked) {
            // One that hangs holds up no other.
            if (const auto question = asked.as<message::AskAccount>())
                std::thread([question] {
                    const Packet reply = seal(Message::of(look_up_account(*question)));
                    await_send(STDIN_FILENO, reply.data,
                               reply.fds.empty() ? std::vector<int>()
                                                 : std::vector{reply.fds[0].get()});
                }).detach();
        };
        const Channel daemon(loop, Fd::duplicate(STDIN_FILENO), answer, [] { _exit(0); });
        loop.run();
        return 0;
    });
}
