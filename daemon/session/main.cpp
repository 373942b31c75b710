// corral-session: does nothing, in a logind session that lasts as long as it does.
#include <systemd/sd-daemon.h>
#include <unistd.h>

int main() {
    sd_notify(0, "READY=1");
    pause();
}
