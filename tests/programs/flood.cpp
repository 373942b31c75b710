// flood METHOD ID: calls a method of corrald without end, from several connections and as fast as
// the bus takes the calls. Prints "refused" when corrald first says that it is too much.
#include <systemd/sd-bus.h>
#include <systemd/sd-event.h>

#include <cstdio>

namespace {

struct Flood {
    const char* method;
    const char* id;
    bool refused = false;
};

int call(sd_bus* bus, Flood& flood);

int on_reply(sd_bus_message* reply, void* data, sd_bus_error*) {
    Flood& flood = *static_cast<Flood*>(data);
    if (!flood.refused && sd_bus_message_is_method_error(reply, "org.corral.Error.Busy")) {
        flood.refused = true;
        std::puts("refused");
        std::fflush(stdout);
    }
    return call(sd_bus_message_get_bus(reply), flood);
}

int call(sd_bus* bus, Flood& flood) {
    return sd_bus_call_method_async(bus, nullptr, "org.corral.Node1", "/org/corral/Node1",
                                    "org.corral.Node1.Manager", flood.method, on_reply, &flood, "s",
                                    flood.id);
}

} // namespace

int main(int argc, char** argv) {
    sd_event* loop = nullptr;
    if (argc != 3 || sd_event_default(&loop) < 0)
        return 2;
    Flood flood{argv[1], argv[2]};
    for (int connection = 0; connection < 8; ++connection) {
        sd_bus* bus = nullptr;
        if (sd_bus_open_system(&bus) < 0 || sd_bus_attach_event(bus, loop, 0) < 0)
            return 1;
        for (int pending = 0; pending < 100; ++pending)
            call(bus, flood);
    }
    return sd_event_loop(loop);
}
