corral-slurm-commands(1)

# NAME

corral-slurm-commands - sbatch, srun and Slurm's other commands, served by corral

# SYNOPSIS

*PATH=/usr/libexec/corral/slurm:$PATH*

The package corral-slurm-commands puts them in /usr/bin instead.

# DESCRIPTION

These commands let scripts and workflow tools that were written for Slurm run on
one machine. Their flags, abbreviations, variables, formats, states and exit codes
are those of Slurm 24.11, and their jobs are ordinary jobs of *corral*(1). The
cluster is named corral. It has one node, and the partition main, or those of
*corral.conf*(5).

With *--help*, each lists its flags: those that work, those that have no effect
on one node, those of which the job's stderr says that they have none, and those
that are refused. /usr/share/doc/corral/docs/from-slurm.md has these lists too, and
each difference from Slurm.

```
$ PATH=/usr/libexec/corral/slurm:$PATH
$ id=$(sbatch --parsable --wait -o out -n 2 --wrap 'srun echo hello')
$ cat out
hello
$ sacct -X -n -P -j $id -o State,ExitCode
COMPLETED|0:0
```

# COMMANDS

## sbatch

Queues a script, as *corral submit* does. Its #SBATCH lines count up to the first
command, and so do the common #PBS lines. SBATCH\_\* variables win over them, and
the command line over both. An error in a line names that line. With any
*--export* but ALL and NIL, the script also gets the variables of a login shell.

## srun

Runs a step, as *corral run* does: of the job that it is called in, or else of a
new one. Steps count from 0. MPI programs need no *--mpi*.

## salloc

Makes a job and runs a command or a shell in it, as *corral alloc* does.

## squeue

Lists the jobs that run or wait, or with *--steps* their steps. It takes
*--format*, *--Format* and *--sort*. Other users' names and commands are hidden.

## sacct

Shows the history, with the jobs that run or wait. *--helpformat* lists the
columns; one that corral does not measure is empty. Of other users' jobs, it shows
who held how much, and when. *-B* prints a job's script.

## scancel

Cancels or signals jobs, elements and steps, by id or by filter. A range like
42\_[1-500] reaches running and waiting elements alike, and passes over the
indices that the array lacks or that have ended. scontrol takes ranges too.

## scontrol

Shows jobs, steps, the node, partitions, reservations, licences, the configuration and
lists of hosts. Updates, holds, releases and requeues jobs, and writes out their
scripts. *top* is *corral update --first*. For root, it also suspends and resumes
jobs, and drains the node.

It creates, updates and deletes reservations, as *corral reserve* does. They take
StartTime, Duration, EndTime, Users, Groups, Nodes, CoreCnt, TRES, Licenses, and the
Flags IGNORE_JOBS, PURGE_COMP and MAINT.

An update takes Account, ArrayTaskThrottle, Comment, CPUsPerTask, Deadline,
Dependency, EligibleTime, EndTime, Features, Gres, Licenses, MailType, MailUser, MinCPUsNode,
MinMemoryCPU, MinMemoryNode, Name, Nice, NumCPUs, NumNodes, NumTasks, OverSubscribe,
Partition, Priority, QOS, Requeue, ReservationName, StartTime, StdErr, StdIn,
StdOut, TasksPerNode, TimeLimit, TimeMin and WorkDir. It only records Contiguous,
CoreSpec, DelayBoot, ExcNodeList, Extra, MCSLabel, MinTmpDiskNode,
Network, Prefer, Reboot, ReqNodeList, Switches and WCKey.

## sinfo

Shows the node and its partitions, with the limits that hold for you. The partition
scavenger is listed only if it has a section, or with *-p scavenger*.

## sshare

Shows your standing in the fair turns, or with *-a* everyone's. RawShares is the
weight, and RawUsage the recent use in CPU seconds. The user with the highest
FairShare goes first.

## sstat

Shows what running steps have used so far.

## sbcast

Copies a file for a job, whole or not at all.

## sattach

Shows a running step's output, or connects to its terminal.

## seff

Says how well a job used its CPUs and its memory.

## sacctmgr

Answers queries for accounts, associations, the cluster, QOS and users. It
changes nothing. The accounts are those that your jobs have named, and that of
*SBATCH_ACCOUNT*.

# JSON

With *--json* or *--yaml*, squeue, sacct, sinfo, sacctmgr and *scontrol show* answer
in the schema of Slurm's data parser v0.0.42. It has every key of Slurm's. One that
means nothing here is empty, 0 or not set.

# ENVIRONMENT

A script, an allocation and a step get the variables that Slurm would give them.
Among them are:

*SLURM_JOB_ID*, *SLURM_JOB_NAME*, *SLURM_JOB_NODELIST*, *SLURM_SUBMIT_DIR*
	The job.

*SLURM_NTASKS*, *SLURM_CPUS_PER_TASK*, *SLURM_CPUS_ON_NODE*++
*SLURM_MEM_PER_NODE*, *SLURM_MEM_PER_CPU*, *SLURM_GPUS_ON_NODE*, *SLURM_SHARDS_ON_NODE*
	Its size. As with Slurm, most are set only if they were asked for.

*SLURM_ARRAY_JOB_ID*, *SLURM_ARRAY_TASK_ID*, *SLURM_ARRAY_TASK_COUNT*
	In an element of an array.

*SLURM_RESTART_COUNT*
	From its second run on.

*SLURM_STEP_ID*, *SLURM_PROCID*, *SLURM_LOCALID*
	In a task of srun.

# SEE ALSO

*corral*(1), *corral.conf*(5); *corral-slurm*(7) for corral under a real Slurm
