corral-slurm(7)

# NAME

corral-slurm - no orphans, and exact records, for the steps of a Slurm cluster

# SYNOPSIS

In _/etc/slurm/plugstack.conf_, on each node:

```
optional /usr/lib/x86_64-linux-gnu/corral/spank-corral.so [timeout=2s]
```

# DESCRIPTION

With this plugin, each srun, batch and extern step gets a keeper that outlives
its *slurmstepd*(8). If slurmstepd dies, by any signal, the keeper kills the
step's processes, says so in the journal and records the step as *lost*. It
needs no daemon for that once the step has started.

Slurm still schedules, launches, limits and signals. corral reserves nothing
for these steps, runs no prolog or epilog, and refuses to cancel or suspend
them; draining the node with corral does not hold them back.

The plugin must be built against the cluster's own major version of Slurm. New
steps use it as soon as the line is there.

# PROCESS TRACKING

*proctrack/cgroup*, with cgroup v2
	Tasks stay in Slurm's cgroups. The keeper reads those, and kills what is in
	the step's _user_ cgroup when slurmstepd ends. If a keeper dies, the step
	runs on and its record is *lost*.

*proctrack/linuxproc*, *proctrack/pgid*
	Tasks move into a scope of corral's before they start, so processes that
	Slurm loses track of end with the step too. If a keeper dies or its unit is
	stopped, the tasks are killed.

Slurm with cgroup v1 has not been tested.

# WHEN CORRAL IS DOWN OR SLOW

No job fails and no node drains. The plugin holds a step back for at most
*timeout=* at its start, and as long again at its end. Then the step goes on
without waiting, and one entry in the journal says why.

# IDS AND RECORDS

Slurm's job 123 is *slurm:123* to *corral status*, *acct* and *report*, and its
steps are *slurm:123.0* and *slurm:123.batch*. On a node that runs slurmd, the
prefix may be left out unless a job of corral's own has that number.

With *-w* _HOSTLIST_, these commands ask each host over ssh, 32 at a time, and
merge the answers. Time on CPUs, I/O and energy add up; a peak is that of the
fullest node; the state is the worst. In JSON, *parts* holds each node's own
record. A host that does not answer is named, and the exit status is 125.

The journal has *CORRAL_SLURM_JOB_ID=* and *CORRAL_SLURM_STEP_ID=*.

Each step is a job of its own in a node's history. *corral acct --group-by*
counts a Slurm job once, from the start of its first step on the node to the
end of its last.

A record says how the tasks ended, not why Slurm ended them: after scancel or a
time limit it is *failed*, with the signal. The name and
the account are those in the step's environment, which its user can change.
Bill from *sacct*(1). The GPUs of a step are not known, so their energy is not
charged to it.

# CORRAL RUN

Inside a Slurm job, *corral run*, *alloc* and *map* refuse, since their job
would be outside the allocation. Wherever slurmd runs, polkit lets only
administrators make jobs. *corral bcast* works, and goes to the allocation's
nodes by default.

# SEE ALSO

*corral*(1), *corrald*(8), *spank*(8)
