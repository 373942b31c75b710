corral-queue(7)

# NAME

corral-queue - who starts when: turns, partitions, scavengers, reservations, arrays and dependencies

# THE ORDER

. Jobs that an administrator has put first go first, then jobs in a reservation,
  then the partitions in order of *Priority=*, and scavengers last.
. Within those, the user with the least recent use goes first. Use is the largest
  share held of the node's CPUs, memory, GPUs or of a licence, added up over time. It
  halves every 24 hours, and is divided by the user's *Weight=*. What a user holds now
  counts as ten minutes more. One user's jobs go in order of *--nice*, then of
  submission.
. The first job that does not fit is _next_: resources are kept for it until it
  starts. Only a job that comes earlier by the first rule takes that place away.
. A later job starts first only if its time limit ends before the next job begins,
  or if it takes nothing that the next job needs.
. If the next job waits for one without a time limit, its start is unknown.
  Any job with a limit may then go first. One without may too, while half of the
  CPUs are free and the jobs that first blocked the next job still run.
  Otherwise it waits, for up to 12 hours.
. A user whose first job has been passed over for 24 hours goes before all
  partitions.

*Order=submission* replaces the second rule by the order of submission. A job that
waits for a cap, a dependency, a hold or its begin time takes no turn.
*corral list --by-user* and *sshare -a* show whose turn it is.

An owner cannot raise a time limit if that would delay a reservation, or another
user's next job. An administrator can.

A job without *--mem* reserves no memory, but the scheduler counts what it really
has. If the node runs out, the kernel kills such a job before one that is inside
its *--mem*.

# PARTITIONS

A partition is a set of limits and a priority, from a [Partition] section of
*corral.conf*(5). All partitions share the whole node. A job is in the one that its
*--qos* names, or else its *--partition*. A name without a section has the default
partition's limits.

# SCAVENGERS

A job with *--qos scavenger*, or in a partition with *Preemptible=yes*, takes only
what is idle. It runs beyond its user's caps, but for a cap of 0, and adds nothing to
their recent use. Other jobs are scheduled as if it were not there. When one needs
what it has, it makes way:

[[ *For*
:[ *It is*
:[ *And it*
|  CPUs
:  frozen, at once
:  goes on when the same CPUs are free
|  memory
:  parked: frozen, and written to swap as far as is needed
:  goes on when there is room for all of it
|  GPUs, licences, or memory that parking did not free
:  evicted
:  runs again from its start

A frozen job is *suspended*, and its clock stops. Without swap, parking frees only
the part of *--mem* that the job does not use. Writing to swap needs Linux 5.19, and
may take half of the partition's *GraceSec=*.

The job that is evicted is the one that loses the least work. It gets its
*--signal*, and the time that this names; without one it gets SIGTERM, and
*KillWaitSec=*. Then it is killed, at the latest when *GraceSec=* is over. Until then
it may share its CPUs with the other job. A batch job is requeued, whatever its exit code. Any other job, and one with *--no-requeue*, is
cancelled. Its log and its record say why, and Slurm's commands call that run
PREEMPTED.

*corral update --preempt* has ordinary jobs make way by the same means. One that
cannot be requeued is only frozen for its CPUs. Jobs in a reservation are left
alone, and so are those that would then run into one. A sweep closes slots instead.

# RESERVATIONS

A reservation books amounts, and no particular CPU or GPU. Another job starts only if
it leaves them free, or its time limit ends before the reservation begins. So a job
without a limit is kept out from the moment of the booking. Scavengers may use what a
reservation leaves idle.

A job with *--reservation* waits for its beginning, and cannot have more than it
books. Of what it does not book, the job takes what is free. Its user's caps still
hold. When a reservation is over, is deleted or lapses, the jobs that still name it go
on as ordinary ones. So does a job that names one which is not there, and its stderr
says so.

A planned drain works like a reservation of the whole node, for nobody. Scavengers run
until then, and are evicted in time.

A node may have 256 reservations, each for up to 4096 users and groups.

# SWEEPS

A sweep has a _slot_ for each command that runs at once. When a waiting job comes
before the sweep in the order above, and could start with some slots, the sweep
closes those whose commands end first. It opens them again when they are free and it
is its turn. Its *--total-time* runs on meanwhile, but its record does not count closed
slots as held.

A sweep keeps its slots if it is a step of a larger job, or if they have no CPUs of
their own, as with *--overcommit*.

# REASONS FOR WAITING

*corral list* gives the reason in words. In JSON it is *waits_for*:

[[ *resources*
:[ CPUs, memory, GPUs or licences are in use
|  *turn*
:  other jobs go first
|  *user-limit*
:  its user is at a cap
|  *partition-limit*
:  its partition is at a cap
|  *reservation*
:  its reservation has not begun, or another is in its way
|  *node*
:  the node is drained, will be, is booting, or has a fault
|  *impossible*
:  it no longer fits the settings or the hardware
|  *held*
:  it needs *corral release*
|  *begin-time*
:  its *--begin* has not come
|  *dependency*
:  it waits for other jobs
|  *dependency-failed*
:  its dependency can never be met
|  *array-limit*
:  its array runs as many elements as %_N_ allows
|  *client*
:  its *corral run* has yet to reconnect after a restart

The next few hundred jobs have an estimated start. It assumes that every job runs
to its time limit, and that none is added.

# ARRAYS

An element gets a job id of its own when it starts, and is also known as 42_7. The
id 42 stands for all elements, and has *completed* only if each has.

A command on an array reaches its running and waiting elements. Requeued elements
go before the rest. If over 32 waiting elements are cancelled at once, they get no
records of their own; the array's record lists them as *unstarted*.

# DEPENDENCIES

[[ *after:*_ID_[+_MINUTES_]
:[ that job started so long ago, or was cancelled
|  *afterok:*_ID_
:  it has completed
|  *afternotok:*_ID_
:  it has ended in any other state
|  *afterany:*_ID_, or _ID_
:  it has ended
|  *aftercorr:*_ID_
:  its element of the same index has completed
|  *singleton*
:  your earlier jobs of the same name have ended

Jobs in the history count too. A loop is refused.

# RUNNING AGAIN

*corral requeue* lets a running batch job start again at once. *scontrol requeue*
holds it back for two minutes, as Slurm does. A script that requeues itself has
half a second to call *scontrol update StartTime=*.

*scontrol requeue* also takes a batch job that has ended, or up to 10,000 ended
elements, for as long as *KeepEnvironmentSec=*. They lose their dependency. A
script is kept for as long as its record. A user has 256 MiB for ended jobs'
scripts, and as much for their environments; the oldest go first.

A job is *lost* at a power loss or if its keeper dies, and *cancelled* at a
shutdown. With *--requeue*, it then runs again. A job from sbatch runs again after
a power loss or a shutdown without that flag. After five such reruns a job is held.
A batch or detached job whose command had not yet started always waits again.

With sbatch's *--deadline*, a job is given up when its time limit, or its
*--time-min*, no longer fits in before then. If it starts, its limit is cut to the
time that is left.

# SEE ALSO

*corral*(1), *corral.conf*(5)
