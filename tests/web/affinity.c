/* Tells corrald that it may use every CPU. Which there are, it reads from a simulated file. */
#include <string.h>
#include <sys/types.h>

int sched_getaffinity(pid_t pid, size_t size, void* cpus) {
    (void)pid;
    memset(cpus, 0xff, size);
    return 0;
}
