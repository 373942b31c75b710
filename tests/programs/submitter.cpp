// submitter COUNT [chain]: queues that many batch jobs of the whole node, 64 calls at a time, each
// with a name of its own. With "chain", each depends on one before it. Prints the last one's id.
#include <systemd/sd-bus.h>

#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

struct Tally {
    int answered = 0;
    std::string last;
};

int on_reply(sd_bus_message* reply, void* data, sd_bus_error*) {
    const char* id = nullptr;
    if (const sd_bus_error* error = sd_bus_message_get_error(reply)) {
        std::fprintf(stderr, "%s\n", error->message);
        std::exit(1);
    }
    sd_bus_message_read(reply, "s", &id);
    auto& tally = *static_cast<Tally*>(data);
    tally = {tally.answered + 1, id};
    return 0;
}

} // namespace

int main(int argc, char** argv) {
    sd_bus* bus = nullptr;
    if (argc < 2 || sd_bus_open_system(&bus) < 0)
        return 2;
    const int count = std::atoi(argv[1]);
    Tally tally;
    for (int sent = 0; tally.answered < count;) {
        for (; sent < count && sent - tally.answered < 64; ++sent) {
            const std::string name = "experiment-number-" + std::to_string(sent);
            const std::string after =
                argc > 2 && !tally.last.empty() ? "afterok:" + tally.last : "";
            sd_bus_call_method_async(
                bus, nullptr, "org.corral.Node1", "/org/corral/Node1", "org.corral.Node1.Manager",
                "Submit", on_reply, &tally, "a{sv}", 7, "script", "s", "#!/bin/sh\ntrue\n",
                "command", "as", 3, "scripts/train.sh", "--config", "configs/baseline.yaml", "name",
                "s", name.c_str(), "cwd", "s", "/var/tmp", "exclusive", "b", 1, "output", "s",
                "none", "dependency", "s", after.c_str());
        }
        const int progress = sd_bus_process(bus, nullptr);
        if (progress < 0 || (progress == 0 && sd_bus_wait(bus, UINT64_MAX) < 0))
            return 2;
    }
    std::puts(tally.last.c_str());
}
