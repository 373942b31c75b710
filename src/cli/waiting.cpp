#include "cli/waiting.h"

#include "base/program.h"
#include "base/socket.h"
#include "bus/retry.h"
#include "cli/node_client.h"

namespace corral::cli {
namespace {

/// How long the daemon may be away before the user is told.
constexpr Usec usual_absence = 10s;

void run_for(EventLoop& loop, Usec pause) {
    const Watch timer = loop.after(pause, [&] { loop.stop(); });
    loop.run();
}

/// Repeats the attempt until it gives true. Once it has got through to the daemon, no absence of
/// the daemon or of the bus is an error any more.
void persist(Invocation& invocation, EventLoop& loop, const std::function<bool()>& attempt) {
    if (attempt())
        return;
    Usec last_contact = monotonic_now();
    bool told = false;
    for (bus::Backoff backoff;;) {
        try {
            if (attempt())
                return;
            last_contact = monotonic_now();
            backoff = {};
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::Unavailable)
                throw;
            if (monotonic_now() - last_contact > usual_absence && !std::exchange(told, true))
                complain(format("still waiting, but {}", error.what()));
            invocation.disconnect();
            run_for(loop, backoff.next());
        }
    }
}

Fd ask_for_socket(Invocation& invocation, const char* occasion, const std::string& id) {
    return NodeClient(invocation)
        .call("Watch", [&](bus::Message& request) { request.append("ss", occasion, id.c_str()); })
        .read_fd();
}

/// False if the daemon went away instead.
bool await_news(Invocation& invocation, const Fd& socket, EventLoop& loop) {
    Packet packet;
    for (;;) {
        if (const Delivery news = receive_packet(socket.get(), 64, packet);
            news != Delivery::WouldBlock)
            return news == Delivery::Done;
        invocation.disconnect();
        const Watch readable = loop.on_io(socket.get(), EPOLLIN, [&] { loop.stop(); });
        loop.run();
    }
}

/// No socket can come from another host, so there `wait_on_bus` does the waiting.
void await_occasion(Invocation& invocation, const char* occasion, const std::string& id,
                    EventLoop& loop, const std::function<void()>& wait_on_bus) {
    persist(invocation, loop, [&] {
        if (invocation.host.empty())
            return await_news(invocation, ask_for_socket(invocation, occasion, id), loop);
        wait_on_bus();
        return true;
    });
}

} // namespace

void await_end(Invocation& invocation, const Id& id, EventLoop& loop) {
    await_occasion(invocation, "end", id.text(), loop,
                   [&] { NodeClient(invocation).call("Wait", id, longest_duration); });
}

void await_state(Invocation& invocation, const Id& id, const std::function<bool()>& done) {
    EventLoop loop;
    persist(invocation, loop, [&] {
        // The socket first, so that no change can slip in between.
        const Fd socket = ask_for_socket(invocation, "change", id.text());
        if (done())
            return true;
        await_news(invocation, socket, loop);
        return false;
    });
}

void await_idle(Invocation& invocation) {
    EventLoop loop;
    await_occasion(invocation, "idle", "", loop, [&] {
        NodeClient(invocation).call("WaitIdle", NodeClient::Arguments(), longest_duration);
    });
}

} // namespace corral::cli
