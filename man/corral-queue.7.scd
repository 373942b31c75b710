corral-queue(7)

# NAME

corral-queue - who starts when: turns, arrays, dependencies and reruns

# THE ORDER

. The user with the least recent use goes first. Use is the largest share held of
  the node's CPUs, memory or GPUs, added up over time. It halves every 24 hours.
  What a user holds now counts as ten minutes more. One user's jobs go in order of
  *--nice*, then of submission.
. The first job that does not fit gets a _reservation_, and keeps it until it
  starts.
. A later job starts first only if its time limit ends before the reservation
  begins, or if it takes nothing that the reservation needs.
. If the reservation waits for a job without a time limit, its start is unknown.
  Any job with a limit may then go first. One without may too, while half of the
  CPUs are free and the jobs that first blocked the reservation still run.
  Otherwise it waits, for up to 12 hours.
. A user whose first job has been passed over for 24 hours goes before all others.

*Order=submission* replaces the first rule by the order of submission. A job that
waits for a cap, a dependency, a hold or its begin time takes no turn.

An owner cannot raise a time limit if that would delay another user's reservation.
An administrator can.

A job without *--mem* reserves no memory, but the scheduler counts what it really
has. If the node runs out, the kernel kills such a job before one that is inside
its *--mem*.

# REASONS FOR WAITING

*corral list* gives the reason in words. In JSON it is *waits_for*:

[[ *resources*
:[ CPUs, memory or GPUs are in use
|  *turn*
:  other jobs go first
|  *user-limit*
:  its user is at a cap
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
