// corral-energyd: reads the node's meters, and shares their energy out among jobs.
#include "base/program.h"
#include "objects.h"
#include "systemd/lifecycle.h"

#include <sysexits.h>

#include <cstdlib>

namespace corral::energyd {
namespace {

std::string status_of(const energy::Report& report) {
    size_t failing = 0;
    for (const energy::MeterReport& meter : report.meters)
        failing += meter.health == energy::Health::Failing;
    return format("Source: {}; meters: {}, failing: {}", report.source.value_or("none"),
                  report.meters.size(), failing);
}

int serve(const std::vector<std::string>& arguments) {
    if (!arguments.empty())
        fail_invalid("it takes no arguments (run \"systemctl start corral-energyd\")");
    EventLoop loop;
    std::optional<energy::Monitor> monitor;
    std::optional<Objects> objects;
    systemd::Lifecycle lifecycle(loop, [&] { monitor->reload(); });
    try {
        monitor.emplace(loop, Paths(Mode::System), [&] {
            objects->publish();
            lifecycle.set_status(status_of(monitor->report()));
        });
    } catch (const Error& error) {
        complain(error.what());
        return error.kind() == ErrorKind::InvalidArgument ? EX_CONFIG : exit_corral_failed;
    }
    objects.emplace(loop, *monitor);
    lifecycle.ready();
    loop.run();
    monitor->withdraw_status();
    // All was saved after the last round, and a thread may be stuck in a meter for good.
    std::_Exit(EXIT_SUCCESS);
}

} // namespace
} // namespace corral::energyd

int main(int argc, char** argv) {
    return corral::run_main(argc, argv, corral::energyd::serve);
}
