// reloader COUNT: has corrald reload its configuration that many times, one after the other.
#include <systemd/sd-bus.h>

#include <cstdlib>

int main(int argc, char** argv) {
    sd_bus* bus = nullptr;
    if (argc != 2 || sd_bus_open_system(&bus) < 0)
        return 2;
    for (int left = std::atoi(argv[1]); left > 0; --left)
        if (sd_bus_call_method(bus, "org.corral.Node1", "/org/corral/Node1",
                               "org.corral.Node1.Manager", "Reload", nullptr, nullptr, "") < 0)
            return 1;
}
