// corrald [--session]: the node daemon.
#include "base/program.h"
#include "broadcast_service.h"
#include "manager_object.h"

namespace corral {
namespace {

/// While one turn lasts, nobody else is answered.
void note_turn(Usec length) {
    if (length >= 10ms)
        JournalEntry(length >= 1s ? Priority::Warning : Priority::Debug,
                     format("a turn of the event loop took {} ms", length / 1ms))
            .field("CORRAL_TURN_USEC", std::to_string(length.count()))
            .send();
}

void serve(Mode mode) {
    if (mode == Mode::Session)
        claim_session_state();
    EventLoop loop;
    loop.after_each_turn(note_turn);
    std::optional<ManagerObject> manager;
    systemd::Lifecycle lifecycle(loop, [&] { manager->node().reload(); });
    bus::Service service(loop, mode);
    bus::Gate gate(service);
    systemd::Manager systemd(loop, service.calls());

    Node& node = manager.emplace(loop, mode, service, gate, systemd, lifecycle).node();
    const BroadcastService broadcast(service, gate, systemd, mode, [&](const std::string& text) {
        const Id id = Id::parse(text).job();
        const Job& job = node.running().job(id);
        return BroadcastJob{job.status().record.uid, job.keeper_unit(), id.unit(),
                            job.policy().scratch_of(id),
                            job.status().progress.phase == Phase::Completing};
    });
    // The name is taken only once the daemon knows what is running.
    node.recover([&] {
        manager->open_for_calls();
        service.request_name("org.corral.Node1");
        lifecycle.ready();
    });
    loop.run();
    // The jobs go on, so their objects must not be announced as gone.
    service.disconnect();
    manager.reset();
}

} // namespace
} // namespace corral

int main(int argc, char** argv) {
    using namespace corral;
    return run_main(argc, argv, [](std::vector<std::string> arguments) {
        const Mode mode = std::erase(arguments, "--session") ? Mode::Session : Mode::System;
        if (!arguments.empty())
            fail_invalid("usage: corrald [--session]");
        serve(mode);
        return 0;
    });
}
