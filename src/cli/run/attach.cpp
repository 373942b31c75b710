// corral attach.
#include "base/program.h"
#include "cli/commands.h"
#include "cli/node_client.h"
#include "cli/run/terminal_view.h"

#include <csignal>

namespace corral::cli {

int attach_command(Invocation& invocation) {
    Flags flags("corral attach [OPTIONS] ID",
                "Connects to the terminal of a step that was started with -d --pty. Press Ctrl-] "
                "three times to leave it running.");
    invocation.add_global_flags(flags);
    flags.examples("corral attach 42");
    const Id given = single_id(flags.parse(invocation.arguments), "attach");
    const Id id = given.is_step() ? given : given.step(0);
    invocation.require_local("attach");

    NodeClient node(invocation);
    Fd socket = node.call("Attach", id).read_fd();
    invocation.disconnect();
    bool left = false;
    {
        EventLoop loop;
        const auto leave = [&] {
            left = true;
            loop.stop();
        };
        const Watch signals[] = {loop.on_signal(SIGHUP, leave), loop.on_signal(SIGINT, leave),
                                 loop.on_signal(SIGTERM, leave)};
        const TerminalView view(loop, std::move(socket), true, [&] { loop.stop(); });
        loop.run();
        left = left || view.detached();
    }
    // The terminal closes when the tasks have gone, and also when someone else attaches.
    if (const View now = node.status(id); left || (now.live.pids && !now.live.pids->empty())) {
        complain(format("detached from {}, which goes on", id.title()));
        return 0;
    }
    return node.wait(id).record.exit_status();
}

} // namespace corral::cli
