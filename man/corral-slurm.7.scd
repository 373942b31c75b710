corral-slurm(7)

# NAME

corral-slurm - no orphans, exact records and energy for the jobs of a Slurm cluster

# SYNOPSIS

In _/etc/slurm/plugstack.conf_, on each node:

```
optional /usr/lib/x86_64-linux-gnu/corral/spank-corral.so [timeout=2s]
```

For energy in sacct, in _/etc/slurm/slurm.conf_:

```
AcctGatherEnergyType=acct_gather_energy/corral
AcctGatherNodeFreq=30
JobAcctGatherType=jobacct_gather/cgroup
PrologFlags=Contain
```

For each job's totals in Slurm's database, on each node:

```
systemctl enable --now corral-slurm-summary.socket
```

To drain a node on which *corral doctor* finds a failure, in _/etc/slurm/slurm.conf_:

```
HealthCheckProgram=/usr/libexec/corral/corral-health-check
HealthCheckInterval=300
```

# DESCRIPTION

With the SPANK plugin, each srun, batch and extern step gets a keeper that outlives
its *slurmstepd*(8). If slurmstepd dies, the keeper kills the step's processes and
records the step as *lost*. It needs no daemon and no disk for that. Then
*corral-slurm-agent.service* cancels the step in Slurm. That service also drains and
resumes the node there; see [Slurm] in *corral.conf*(5).

Slurm still schedules, launches, limits and signals. corral reserves nothing
for these steps, runs no prolog or epilog, and refuses to cancel or suspend them.

The SPANK plugin must be built for the cluster's release of Slurm. New steps use it
as soon as the line is there. Restart slurmd too: until then it does not tell
corral of a job's end, and keepers have to ask slurmctld more often.

The energy plugin must be built for Slurm's exact version, and be installed on the
controller too: slurmctld and slurmd do not start if they cannot load it. It needs
the SPANK plugin, and *corral-energyd*(8) on the nodes.

*corral doctor* checks all this.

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

No job fails, and only the health check drains the node. The plugin holds a step back for at most
*timeout=* at its start, and as long again at its end. Then the step goes on
without waiting, and one entry in the journal says why. A keeper that was only late
catches up with it. Without corral-energyd, Slurm books no energy.

# IDS AND RECORDS

*corral status*, *acct* and *report* take these ids. On a node that runs slurmd, the
prefix may be left out unless a job of corral's own has that number.

[[ *slurm:123*
:[ a job; or an array or a heterogeneous job, with its total
|  *slurm:123.0*, *slurm:123.batch*
:  a step
|  *slurm:123\_4*, *slurm:123+1*
:  an element; a component
|  *slurm:123@0*
:  the first run of a job that was requeued

A job has Slurm's name, account, state and exit code, and its time leaves
suspensions out. An earlier run of a job is always *requeued*, even where sacct has
NODE_FAIL. A step that a signal ended is *cancelled*.

With *-w* _HOSTLIST_, these commands ask each host over ssh, 32 at a time, for up to
30 s and without a prompt, and merge the answers. Time on CPUs, I/O and energy add up; a peak
is that of the fullest node, and a stall is the nodes' mean. In JSON, *parts* holds each node's own record. Without
*-w*, they use this node's record if it is the whole job's, and otherwise the summary
in Slurm's database. If a node is missing they say so, and the exit status is 125.

A summary is one line of _key_=_value_ words that starts with "corral1". Its keys are
those of *corral-record*(5), with nodes and partial_nodes. Its stalls are sums over the
nodes. *corral acct --cluster* adds up the summaries of all jobs, in at most 200,000
groups.

The journal has *CORRAL_SLURM_JOB_ID=* and *CORRAL_SLURM_STEP_ID=*.

# CORRAL RUN

Inside a Slurm job, *corral run*, *alloc* and *map* refuse, since their job
would be outside the allocation. Wherever slurmd runs or is enabled, and on login
nodes, polkit lets only administrators make jobs. *corral bcast* works, and goes to the allocation's
nodes by default.

# SEE ALSO

*corral*(1), *corrald*(8), *spank*(8)

/usr/share/doc/corral/docs/cluster-guide.md has the order in which to install,
upgrade and remove the plugins.
