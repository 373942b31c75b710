// stubborn [exit]: ignores SIGTERM and SIGHUP, and leaves a daemon behind that does the same.
// Prints "ready" once the daemon is in a session of its own; then exits if told to, or waits.
#include <unistd.h>

#include <csignal>

int main(int argc, char**) {
    std::signal(SIGTERM, SIG_IGN);
    std::signal(SIGHUP, SIG_IGN);
    int settled[2];
    if (pipe(settled) < 0)
        return 1;
    if (fork() == 0) {
        setsid();
        if (fork() != 0)
            _exit(0);
        close(settled[1]);
        for (;;)
            pause();
    }
    close(settled[1]);
    char nothing = 0;
    if (read(settled[0], &nothing, 1) != 0 || write(STDOUT_FILENO, "ready\n", 6) != 6)
        return 1;
    if (argc > 1)
        return 0;
    for (;;)
        pause();
}
