corral-gpus(7)

# NAME

corral-gpus - whole GPUs and shares, their use, and idle ones

# WHOLE GPUS

A job gets whole cards before MIG instances or MI300 partitions, and last those that
a process outside any job is using. All of its GPUs are of one type. A type matches
whole words of the model, so a10 finds no A100.

A job can open only its own GPUs. CUDA_VISIBLE_DEVICES and ROCR_VISIBLE_DEVICES count
from 0 among those: NVIDIA's in PCI order, and AMD's in the order of KFD. Outside the
job, as in Docker, the same numbers mean other cards. Use CORRAL_GPU_UUIDS there.

# SHARES

*--gpu-mem* _SIZE_ asks for that much of one card's memory, and *--gres* shard:_N_ for
_N_ GiB. Neither needs a setting. In *corral map*, each command has such a share. A
step can have a share of its job's GPUs.

A card is given whole, or in shares. A share goes on the fullest card that it fits, so
that the others stay whole. What the driver and processes outside jobs hold is not
given out. While a job waits for a whole card, the card that is nearest to empty takes
no share that would delay it. Only the jobs of one reservation share a card.

Jobs on one card take turns at its processors, whatever the size of their shares. Caps,
fair turns and GPU-hours count a share as its part of the card.

MIG instances, MI300 partitions and cards in an exclusive compute mode are not shared.

## A job that takes more

corral looks once a second at what the driver says each process has. A job that has more
than its share is killed, and ends as *out-of-memory*, with its limit and peak. A step or
a command with a share of its own ends alone.

Until then, the job can take memory that a neighbour is about to need, and so make that
neighbour's allocation fail. Shares guard against mistakes, and do not isolate. While
the driver does not answer, no job is ended.

CUDA takes about half a GiB in each process, which counts. Programs that take most of a
card at their start must be told their share, which CORRAL_GPU_MEM has in MiB:

[[ *Program*
:[ *Setting*
|  JAX
:  XLA_PYTHON_CLIENT_PREALLOCATE=false
|  TensorFlow
:  TF_FORCE_GPU_ALLOW_GROWTH=true
|  vLLM
:  --gpu-memory-utilization

In a share, corral sets the first two unless you have.

# USE

*corral top*, *corral status*, the bus and the metrics show each running job's use of
its GPUs, and its memory there. Its record has the mean, the peak and a series, from which
*corral report* advises *--gpus* or *--gpu-mem*.

For a whole card, all that runs on it counts. For a share, only the job's processes do.
AMD's driver does not say how busy each process keeps a card, so a share has that figure
only while it is alone there, or the card is idle. A MIG instance or a partition has a
figure only for memory.

# IDLE GPUS

A job is idle if, for the last *IdleGPUSec=*, none of its GPUs has computed, and it has
used its CPUs or disks for at most a tenth of that time. So a job that loads data is not
idle. Time in which the job is suspended, or its use is not known, does not count. A
restart of corrald starts the count anew.

Its owner is then warned: in its terminal or its log, and by mail. By default that is all,
and a job gets one such mail a day at the most.

With *IdleGPUAction=requeue* or *cancel*, a job that stays idle for as long again is ended,
but only when a job waits that lacks GPUs and would then start. Those that have been idle
longest go first. Each gets its *--signal* or SIGTERM, and its partition's *GraceSec=*. A
job that cannot be requeued is cancelled.

Under Slurm the warning is the same. corral does not see Slurm's queue, so with *cancel* it
cancels the job after that second span, whether or not another waits. It leaves jobs of
several nodes alone, and takes *requeue* as *warn*.

# THE DRIVERS

Only corral-gpus.service and corral-energyd.service call a driver. The first lists the GPUs
every 10 seconds, or as rarely as every 10 minutes if the driver is slow. Restart it to have
it look now. A GPU that the driver has lost is given to no job, and is a fault of the node.

To reset an NVIDIA GPU or change its MIG mode, first run *corral node drain --wait*. Both
services then let go of the driver, but for a moment at each listing.

# SEE ALSO

*corral*(1), *corral.conf*(5), *corral-queue*(7), *corral-record*(5)
