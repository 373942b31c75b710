corral.conf(5)

# NAME

corral.conf - the configuration of corral

# SYNOPSIS

/etc/corral/corral.conf++
/etc/corral/corral.conf.d/\*.conf

In session mode, the same under $XDG_CONFIG_HOME/corral.

# DESCRIPTION

No file is needed. corral.conf is read first, then the drop-ins in the order of
their names, and the last assignment wins. An empty value restores the default.

A line is a [Section], a Key=value, or a comment that starts with # or ;. Values
take no quotes, and no comment after them. Files are UTF-8, of at most 1 MiB, with
lines of at most 8189 bytes.

Times and sizes are written as for the flags of *corral*(1), like 90s, 2d, H:M:S,
D-H:M:S or infinity. But a bare _TIME_ is in seconds, and the unit M is refused,
since it is a month to systemd.

Apply a change with *systemctl reload corrald corral-energyd*. A mistake, such as
an unknown key, is reported with its file and line, and the old configuration
stays. A corrald that starts with a mistake takes no jobs until it is mended. A
running job keeps the configuration that it started with, and a waiting job that
no longer fits goes on waiting.

# [NODE]

*KillWaitSec=*_TIME_
	The grace between SIGTERM and SIGKILL, from 0 to 24h. The default is 30s.

*UnkillableTimeoutSec=*_TIME_
	If a step's tasks, helpers or keeper outlast SIGKILL by this long, the node
	drains and they are named. From 1s to 24h; the default is 60s.

*ReservedCPUs=*_LIST_
	CPUs that no job gets, like 0-1,64-65. None by default.

*ReservedMemory=*_SIZE_
	Memory that is kept for the system, in MiB or with a unit. The default is a
	twentieth of the node's, from 256M to 4G. A job may still ask for all of the
	node's memory, and then starts only when no other job has any.

*ConfineLogins=*_BOOLEAN_
	Keep user.slice, which holds all logins, on the reserved CPUs and off the GPUs.
	It needs *ReservedCPUs=* and the cpuset controller. If *ReservedMemory=* is set
	above 0, all logins together are also held to that. The default is no.

*ExcludeGPUs=*_LIST_
	GPUs that no job gets, such as one that drives a screen, with spaces between:
	names like nvidia0 or renderD128, device files, PCI addresses or UUIDs. A card
	covers its parts. *ConfineLogins=* leaves them to logins. None by default.

*DefaultMemPerCPU=*_SIZE_
	The memory limit of a job that asks for none, for each of its CPUs: in MiB or
	like 2G, from 1M to 64T. It needs the memory controller. The default is
	infinity.

*DefaultTimeSec=*_TIME_
	The time limit of a job that asks for none. The default is *MaxTimeSec=*.

*MaxTimeSec=*_TIME_
	The longest time limit that a job may ask for. The default is infinity.

*MaxCPUsPerUser=*_N_, *MaxGPUsPerUser=*_N_, *MaxMemPerUser=*_SIZE_, *MaxJobsPerUser=*_N_
	What one user's running jobs may hold together, and how many there may be; further
	jobs wait. The default is infinity. Under a cap on memory, a job that would have no
	limit gets its CPUs' share of the node's memory.

*Weight=*_NUMBER_
	A user's recent use is divided by this, so one of weight 2 gets twice as much of a
	busy node. From 0.001 to 1000; the default is 1.

*CPUsPerGPU=*_N_
	CPUs that are kept free for each idle GPU. Only scavengers and *--exclusive* jobs
	take them without that GPU. The default is 0.

*Licenses=*_LIST_
	The licences that jobs share, like ansys:4,matlab:2. corral only counts them, and
	asks no licence server.

*MaxPidsPerJob=*_N_
	The most processes and threads of a job, from 16 to 4194304. It needs the pids
	controller. The default is 15% of the kernel's limit.

*MaxWaitingJobsPerUser=*_N_
	Further submissions are refused. An array counts once. The default is 200000.

*MaxArraySize=*_N_
	The most elements of an array, up to 4000001. The default is 1000001.

*Order=*_ORDER_
	*fair*, the default, lets the user with the least recent use go first.
	*submission* takes jobs as they came. Under both, a later job may fill a gap.

*Partitions=*_NAMES_, *Features=*_NAMES_
	What a job may name as its *--partition*, beside those with a section, and in its
	*--constraint*; apart or joined by commas. By default any name is accepted.

*ScratchDirectory=*_PATH_
	Where each job gets its CORRAL_SCRATCH. It must belong to root and be writable
	by nobody else. The default is /var/tmp/corral, which is also cleared at boot.

*Prolog=*_PATH_, *Epilog=*_PATH_
	Programs that run as root, without arguments, before and after each job. They
	get CORRAL_JOB_ID, CORRAL_UID, CORRAL_USER, CORRAL_CPUS, CORRAL_GPUS and
	CORRAL_SCRATCH. If one fails, its output goes to the journal and the node
	drains. After a failed prolog the job does not run.

*DrainHook=*_PATH_
	A program that runs as root when the node drains, with CORRAL_DRAIN_REASON.

*MailProgram=*_PATH_
	What sends the mail of *--mail-type*; the default is /usr/sbin/sendmail. It runs
	as the job's owner, with *-i --* and the addresses, and the mail on its stdin. If
	it is missing, the job's stderr says that no mail is sent.

*HookTimeoutSec=*_TIME_
	How long each of those four may take, and the emptying of a scratch folder.
	From 1s to 24h; the default is 5min.

*KeepEnvironmentSec=*_TIME_
	How long the environment of a batch job that has ended is kept, so that
	*corral rerun* and *scontrol requeue* can run it again. Only root and the job's
	owner can read it. The default is 7d.

*HistoryMaxAgeSec=*_TIME_
	Records older than this are deleted, which is logged and frees the disk. The
	default is infinity. An age under a day counts only with a clear unit, like 90s
	or 6min: 90, 6m and 24:00 are reported as a fault, and all records are kept.

# [GROUP NAME], [USER NAME]

A section like [Group students] or [User alice] sets *DefaultMemPerCPU=*,
*DefaultTimeSec=*, *MaxTimeSec=*, *MaxPidsPerJob=*, *Weight=* and the keys that end
in *PerUser=*, for each of those users. For each key
the user's own section wins, then the most generous of the groups that set it,
then [Node]. A change of membership is noticed within a minute.

# [PARTITION NAME]

A section like [Partition debug] makes a partition, which is also a QOS of that name.
There may be 64. [Partition scavenger] changes the one that is always there.

*Default=*_BOOLEAN_
	It is for jobs that name no partition, and gives its limits to names without a
	section. Otherwise that is the first of *Partitions=*, or else main.

*Priority=*_N_
	Its jobs go before those of a lower one. From 0 to 65533; the default is 1.

*AllowGroups=*_NAMES_
	Only root and the members of these may use it. By default everyone may.

*MaxCPUs=*_N_, *MaxGPUs=*_N_
	What all its jobs may hold together.

*Preemptible=*_BOOLEAN_
	Its jobs are scavengers; see *corral-queue*(7). The default is no, but for
	scavenger.

*GraceSec=*_TIME_
	The longest that one of its jobs may take to make way. From 0 to 24h; the default is
	2min.

It also takes the keys of [User], but for *Weight=*. Those that end in *PerUser=* count
only the user's jobs in this partition, and hold beside the user's other caps. The
others replace those of [Node]. If the user's own or a group's section sets one too,
the lower holds.

# [SLURM]

These are for a cluster's compute nodes; see *corral-slurm*(7).

*EndLostSteps=*_BOOLEAN_
	Cancel a step in Slurm when its slurmstepd has died; for a batch step, the job.
	Its processes on this node are killed either way. The default is yes.

*DrainNode=*_BOOLEAN_
	Drain the node in Slurm for a fault that corral finds. The default is yes.
	*corral node drain* and *corral doctor --drain* reach Slurm either way.

*ReportInOutput=*_BOOLEAN_
	Add *corral report* to the end of each batch job's log. It needs
	corral-slurm-summary.socket. The default is no.

*Energy=*_BASIS_
	*used*, the default, charges a job for its CPU time. *held* charges it for the
	CPUs that it holds, busy or not.

# [ENERGY]

*Sources=*_KINDS_
	The kinds of meter to use, the best first; see *corral-energyd*(8). *auto*, the
	default, stands for all that are not named. "auto -sdr" leaves one out, and
	*none* all.

*IntervalSec=*_TIME_
	The time between readings, from 1s to 30s. The default is 5s.

*SDRSensor=*_NAME_
	The BMC's sensor of the whole node's power. By default, one with a usual name
	such as "Pwr Consumption". *corral energy --all* lists the candidates if none
	has.

*SysfsRoot=*_PATH_
	Where to look for meters. The default is /sys.

# EXAMPLE

```
# mkdir -p /etc/corral/corral.conf.d && cd /etc/corral/corral.conf.d
# printf '[Node]\\nMaxTimeSec=2d\\nHistoryMaxAgeSec=1y\\n' >limits.conf
# systemctl reload corrald
# corral run -t 3d true
corral: --time may be 2d at the most on this node (MaxTimeSec=)
```

# SEE ALSO

*corral*(1), *corrald*(8), *corral-energyd*(8)
