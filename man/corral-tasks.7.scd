corral-tasks(7)

# NAME

corral-tasks - what a task inherits; its output, signals, memory and MPI

# WHAT A TASK INHERITS

A task gets the caller's environment, working directory, umask, resource limits,
niceness, I/O priority and group. It gets no real-time priority. Its other groups
come from the user database when the job starts. What cannot be passed on is named
on its stderr. If /proc is mounted with hidepid=, and a gid= that corrald lacks,
jobs get the node's limits.

It gets stdin, stdout and stderr. It also gets the descriptors up to 255 that its
arguments name, like the /dev/fd/63 of <(...), unless it is detached.

Before a job waits, corral checks its program, working directory, input file and
output folders. It skips this for a job with a dependency, and only warns on a node
with a prolog. A script with a byte order mark, or a carriage return in its #!
line, is refused.

# OUTPUT

A single task writes straight to the caller's stdout and stderr, and a batch script
straight to its file. So >/dev/stderr in a script empties its log, as under Slurm;
write >&2.

With several tasks, *-l*, *-o*, *-e*, *-d* or srun, output goes through a pipe to the
step's _relay_. Most programs buffer what they write to a pipe; *stdbuf -oL* or
*srun -u* stops that. The relay keeps each line whole, and each task's lines in
order. A prompt or a progress bar shows within 0.1 s, and holds the other tasks'
lines back for up to 5 s.

A slow destination holds the tasks back. If a write fails, the step fails with
status 125; srun first waits a minute for a full disk. Output that is still in the
relay is lost only if the step is *lost*, or is cancelled while its destination
takes nothing for all of *KillWaitSec=*.

When the tasks have exited, what they left running has 2 s to finish, which is
enough for a *tee*. Then it is killed. The log's last lines say what corral killed,
and why it ended the step.

With *-o journal*, control characters are escaped, and tasks are held back to
journald's rate limit. The first 2,250 lines of a burst get an entry each, and later
ones share entries.

sattach shows the last 16 KiB of a step of srun's, and all that follows. Up to 32
can be attached. One that reads nothing for a second is dropped.

# SIGNALS

A signal goes to each task's process group, once. One for a job reaches its script
and all of its steps. *--signal* without B: reaches the steps but not the script,
and with B: only the script's own process.

*corral run* passes on SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM,
SIGVTALRM, SIGPROF, SIGXCPU, SIGIO, SIGPWR, SIGURG, SIGWINCH and the real-time
signals, unless it was started with them ignored. While its step waits for
resources, a signal cancels the step. Ctrl-Z stops the tasks with SIGSTOP, and the
clock goes on. With *--pty*, Ctrl-C and Ctrl-Z go to the step's own terminal.

In the foreground, *corral run* reads what you type, whether the tasks want it or
not; *-i none* prevents that. In the background, a task that reads the terminal
waits.

A shell dies of SIGUSR1 unless it has a trap, while its program may be saving a
checkpoint. So when a task dies of SIGUSR1, SIGUSR2 or the signal of *--signal*,
sent through corral, the rest of its process group may run on until the time limit.

A step with a terminal also gets SIGHUP when it is ended, if its shell ignores
SIGTERM. A job ends with its script, and cancels the steps that still run.

# MEMORY THAT GROWS

With *--mem auto*, a job's limit starts at a quarter above the peak of its last five runs: those
with the same name and command, or else with that name and script. Without any, it starts at
*DefaultMemPerCPU=*, or else at 1 GiB.

Once the job has seven eighths of its limit, page cache apart, that rises by half, or by less
if the node has less to spare. Scavengers make way for it. It never takes what a reservation, or
the job that is to start next, is counting on. A job that outruns its limit stands nearly still
until that has risen: for up to a second, or until corrald is back. The limit never falls.

A job that has reached its limit and can have no more does not wait. A batch job is requeued
with twice as much, and starts over. Any other, and one that has all that it may have, ends as
*out-of-memory*. If several are in that position, the youngest leaves first, and the others
grow into its memory.

The job's record has each limit that it had, in memory_steps.

# PROCESSES THAT LEAVE

tmux from 3.4, snaps and *systemd-run --user --scope* have your own systemd take a process out
of the job. corral brings it back under the job's limits, devices and figures, usually within
a tenth of a second. Where /proc hides users' processes from corrald, that takes up to 32 s.
Memory that the process took meanwhile is not counted, and a device that it opened stays open.

A container that podman puts there, and a process that root has moved, are only reported in the
step's output. They still end with the step.

# MPI

Task _n_ is rank _n_ of MPI_COMM_WORLD, and each step is a world of its own. A task
may be a wrapper script. *--mpi* also takes pmi2 for pmi1, and pmix_v3 and the like
for pmix. If the library needs the other protocol, the step fails with status 125
and names the right value.

Once any rank has called MPI_Init, the whole step ends when a rank aborts, exits
before MPI_Finalize, or exits without ever calling MPI_Init. The step's exit status
is that rank's, or the code of MPI_Abort. If a rank merely exited with 0, it is 1.

Inside a job, *mpirun* without *-n* starts a rank for each of the job's tasks, or
else for each CPU of the calling task. Its ranks stay on those CPUs. If several tasks
each run their own *mpirun*, give *--mpi none*.

MPI_Comm_spawn, MPI_Comm_connect between steps, PMI-2's own wire format and PMI_FD
are not supported. Tasks must keep their network namespace and their uid. In a step
of one task, Open MPI 5.0 leaves files in /dev/shm and /tmp unless you give
*--mpi pmix*.

# SEE ALSO

*corral*(1), *corral-queue*(7)
