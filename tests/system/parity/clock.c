// Preloaded into sbatch, so that it reads dates at the same moment in every run.
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

time_t time(time_t* result) {
    const time_t now = atol(getenv("FIXED_NOW"));
    return result ? *result = now : now;
}

int clock_gettime(clockid_t clock, struct timespec* result) {
    if (clock != CLOCK_REALTIME)
        return (int)syscall(SYS_clock_gettime, clock, result);
    *result = (struct timespec){time(NULL), 0};
    return 0;
}
