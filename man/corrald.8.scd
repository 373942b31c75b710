corrald(8)

# NAME

corrald - the node daemon of corral

# SYNOPSIS

*corrald.service*

*/usr/libexec/corral/corrald* [*--session*]

# DESCRIPTION

corrald queues jobs, hands out CPUs, memory and GPUs, has systemd make their
units, and keeps their history. It serves *org.corral.Node1*(5) on the system bus,
and listens on no network port. It starts at boot, and on the first call.

Running jobs do not depend on it, and waiting jobs are on the disk. It can be
restarted, killed or upgraded at any time, and then learns from the keepers what
is running.

corral-gpus.service asks the GPUs' drivers what they have and who uses it, so that
corrald waits for none; see *corral-gpus*(7).

corral-users-N.service looks users and groups up, since corrald's sandbox has no
network. It lasts as long as corrald.

# UNITS

```
corral.slice
|- corral-keeper-42.service    the job's keeper
|- corral-keeper-9-N.service   that of array 9's elements, one after another
|- corral-transfer-7.service   the receiver of a broadcast
|- corral-session-1000.service a logind session for that user
`- corral-42.slice             the job: its limits and totals
   `- corral-42-0.scope        a step: its keeper and its tasks
```

Each keeper kills what lies below a keeper that dies. A job that waits has no unit.
A unit's description, and a keeper's command line, say whose job it is.

On a job's slice or a step's scope, *systemctl stop* cancels it, and *freeze* and
*thaw* suspend and resume it. *systemctl kill* reaches every process of the tasks,
and with SIGTERM also cancels. For SIGKILL and SIGSTOP use *corral signal*, since
systemctl would hit the keeper too. *systemctl set-property* can tighten
AllowedCPUs=, CPUQuota=, MemoryHigh=, MemoryMax= and TasksMax=. That frees nothing
for other jobs.

From the start of a user's first job until 10 seconds after they have none, corrald
holds a session for them, so that logind keeps their runtime folder and IPC objects.

While corrald runs, it keeps the units and keepers of the next job ready, so
systemd may list one job more than *corral list* does.

# PERMISSIONS

Root may do everything, and users may see and control their own jobs. For the
rest, corrald asks *polkit*(8), which prompts only within a login session:

*org.corral.run*
	Start a job. Ordinary users may, however they logged in. System accounts (below
	UID_MIN of /etc/login.defs, nobody, and systemd's dynamic users) need an
	administrator, and so does everyone where slurmd.service runs or is enabled, or
	a real Slurm's sbatch and slurm.conf are installed, as on a login node. It
	is asked again when an owner changes a job's size, raises its time limit, or
	requeues a job that has ended.
	Rules can read the details
	"account" (ordinary or system), "slurm" (yes or no), and what the job would get:
	"cpus", "gpus", "memory_bytes" and "seconds". The last two may be "Infinity".

*org.corral.run-as-ordinary-user*
	Only for polkit 0.105, as on Ubuntu 22.04, which reads no rules and no details.
	corrald asks for it when an ordinary user wants to start a job outside Slurm, and
	polkit would want a password. Everyone has it. To shut users out, deny it in a
	.pkla file in /etc/polkit-1/localauthority/50-local.d; see *pklocalauthority*(8).

*org.corral.manage-jobs*
	Control other users' jobs in any way, and put any job first. For administrators. It
	includes the next three, which nobody has unless a rule grants them.

*org.corral.cancel-jobs*
	Cancel other users' jobs.

*org.corral.enter-jobs*
	Run a step, as oneself, in another user's job.

*org.corral.lift-limits*
	Change the size or the time limit of other users' jobs, or go beyond *MaxTimeSec=*.

*org.corral.manage-node*
	Drain, undrain or reload the node. For administrators.

*org.corral.reserve*
	Make, change and delete reservations. For administrators.

*org.corral.read-all*
	Read other users' commands and history. For administrators.

*org.corral.broadcast*
	Have files written on this node, as oneself. For everyone.

/usr/share/doc/corral/examples has rules for operators, students and a help desk.

# SESSION MODE

With *--session*, corrald runs under a user's own systemd manager and serves the
session bus. It needs no root. The bus starts the user unit corrald.service on
the first *corral --session* command; export CORRAL_SESSION=1 to leave out the
flag.

It differs from the system's daemon in these ways:

- It has only the controllers that user@.service delegates: on Debian, memory and
  pids, but not cpuset or io. *corral --session doctor* lists them.
- It knows nothing of the system daemon's jobs, or other users', and hands out
  the same CPUs.
- It cannot deny a job a GPU, so it refuses *--gpus* for fewer than all.
- Jobs have no energy figures, and *ConfineLogins=* is ignored.
- It cannot give a job another group than the manager's, or a higher limit.
- Keepers are not exempt from the OOM killer, and the daemon is not sandboxed.
- If several machines share the home, each after the first keeps its history in
  machines/_MACHINE-ID_ below the state folder.
- Jobs end with the user's manager: at the last logout, unless *loginctl
  enable-linger* is in force.

# JOURNAL

Each event has a MESSAGE_ID, which *journalctl -x* explains, and the fields
CORRAL_JOB_ID, CORRAL_STEP_ID and CORRAL_UID where they apply. The end of a step
or job also carries its record, a field each, and CORRAL_ENDED, which is job, step or
array. *systemctl service-log-level corrald* sets what the daemon logs; at debug,
that is each call on the bus. An entry of output may hold several lines;
CORRAL_CONTINUED=1 says that the last goes on in the next.

```
# id=$(corral run -d -o none true) && corral wait $id
# journalctl CORRAL_JOB_ID=${id%.*}
```

# SIGNALS

*SIGHUP*
	Reads *corral.conf*(5) again. *systemctl reload corrald* does the same, and
	fails if the configuration has a mistake.

*SIGTERM*, *SIGINT*
	Stop the daemon. Jobs go on.

# FILES

Where there is a second name, it is that of session mode.

/etc/corral, $XDG_CONFIG_HOME/corral
	The configuration.

/etc/pam.d/corral
	The PAM service of those sessions.

/var/lib/corral, $XDG_STATE_HOME/corral
	history.db is the history and queue.db the waiting jobs and the scripts of ended
	ones, both in SQLite; spool holds records on their way to the history. The next job id, the drain reason
	and unsent mail are here too. If the disk is full, launches and submissions are refused.

/run/corral, $XDG_RUNTIME_DIR/corral
	The keepers' sockets, the tokens of waiting clients, records that the state
	disk refused, and the state of broadcasts.

/run/corral/steps
	Where corral's commands launch, submit and list, which is quicker than the bus.
	It takes requests of up to 128 KiB, and of each user 256 silent connections and
	32 listings at once. Beyond that, the client asks on the bus.

/run/corral-gpus
	The GPUs and their use, as corral-gpus last saw them.

/var/tmp/corral, /var/tmp/corral-_UID_
	The jobs' scratch folders.

# SEE ALSO

*corral*(1), *corral.conf*(5), *org.corral.Node1*(5), *corral-energyd*(8)
