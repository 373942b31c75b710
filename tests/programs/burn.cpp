// burn CHILDREN MILLISECONDS: each child uses that much CPU time and prints its own exact figure,
// in microseconds; the parent prints its own last. Nobody waits for the children.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>

namespace {

long cpu_usec() {
    timespec used{};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return used.tv_sec * 1'000'000 + used.tv_nsec / 1000;
}

} // namespace

int main(int argc, char** argv) {
    int running[2];
    if (argc != 3 || pipe(running) < 0)
        return 2;
    for (int child = 0; child < std::atoi(argv[1]); ++child) {
        if (fork() == 0) {
            while (cpu_usec() < std::atol(argv[2]) * 1000) {
            }
            std::printf("%ld\n", cpu_usec());
            return 0;
        }
    }
    close(running[1]);
    char nothing = 0;
    const auto count = read(running[0], &nothing, 1);
    std::printf("%ld\n", cpu_usec());
    return count == 0 ? 0 : 1;
}
