// probe [DEED RANK CODE]: sums the ranks over MPI, while one rank may misbehave.
#define _GNU_SOURCE
#include <mpi.h>

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>
#include <unistd.h>

static int does(int argc, char** argv, const char* deed, int rank) {
    return argc > 1 && strcmp(argv[1], deed) == 0 && (argc == 2 || atoi(argv[2]) == rank);
}

static void share_memory(int rank) {
    int* own = NULL;
    MPI_Win window;
    MPI_Win_allocate_shared(sizeof *own, sizeof *own, MPI_INFO_NULL, MPI_COMM_WORLD, &own, &window);
    *own = 100 + rank;
    MPI_Win_fence(0, window);
    int* first = NULL;
    MPI_Aint size = 0;
    int unit = 0;
    MPI_Win_shared_query(window, 0, &size, &unit, &first);
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    printf("reads %d on %d CPUs\n", *first, CPU_COUNT(&cpus));
    MPI_Win_free(&window);
}

int main(int argc, char** argv) {
    setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
    const int code = argc > 3 ? atoi(argv[3]) : 0;
    int rank = 0;
    int size = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    if (does(argc, argv, "exit", rank))
        exit(code);
    if (does(argc, argv, "signal", rank))
        raise(code);
    if (does(argc, argv, "abort", rank))
        MPI_Abort(MPI_COMM_WORLD, code);
    if (does(argc, argv, "share", rank))
        share_memory(rank);
    if (does(argc, argv, "segments", rank)) {
        printf("%d %d\n", shmget(IPC_PRIVATE, 1, 0600), shmget(getpid(), 1, IPC_CREAT | 0600));
        if (code != 0)
            raise(code);
    }
    if (does(argc, argv, "hold", rank)) {
        dprintf(STDOUT_FILENO, "ready\n"); // In one write: MPICH turns stdout's buffer off.
        pause();
    }

    const int own = rank + 1;
    int sum = 0;
    MPI_Allreduce(&own, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("rank %d of %d: sum %d\n", rank, size, sum);
    MPI_Finalize();
    return does(argc, argv, "return", rank) ? code : 0;
}
