org.corral.Node1(5)

# NAME

org.corral.Node1 - the D-Bus interface of corrald

# DESCRIPTION

*corrald*(8) owns the name org.corral.Node1 on the system bus, or in session mode
on the session bus. It offers all that *corral*(1) does. PERMISSIONS in
*corrald*(8) says who may call what; polkit prompts only if the call allows
interactive authorization.

An _id_ is a job like "42", an element like "42_7" or a step like "42.0".
Records travel as JSON strings, or as a{sv} with the same keys and without the nulls.
In _options_, an unknown key is an error, any integer type will do for an integer,
and a string may be s or, if it is not UTF-8, ay.

Run a command, wait for its record, and look at the node:

```
$ node='org.corral.Node1 /org/corral/Node1 org.corral.Node1.Manager'
$ busctl call $node Run 'asa{sv}' 2 echo hello 2 ntasks i 2 output s none
so "42.0" "/org/corral/Node1/job/42/step/0"
$ busctl call $node Wait s 42.0
$ busctl get-property $node Drained
b false
```

# INTERFACES

## org.corral.Node1.Manager

At /org/corral/Node1.

method *Run*(as _command_, a{sv} _options_) -> (s _id_, o _path_)
	Starts a detached step, in a new job unless job_id is given. See LAUNCH OPTIONS.

method *Launch*(aay _command_, a{sv} _options_) -> (s _id_, h _socket_)
	Makes a step that starts when its client says so on the socket, and is
	cancelled if the socket closes. This is what *corral run* uses; what is said on
	the socket is private to it.

method *Rejoin*(s _id_) -> (h _socket_)
	A new socket for the client of a waiting job, after the daemon's restart.

method *Submit*(a{sv} _options_) -> (s _id_)
	Queues a batch script, and answers once it is on the disk. See BATCH OPTIONS.

method *Rerun*(s _id_, a{sv} _options_) -> (s _new_id_)
	Submits an ended batch job, array or element again, as *corral rerun* does. Only its
	owner may call it. Options: failed (b), and those of Submit, each of which replaces
	the job's own.

method *GetSubmission*(s _id_, a{sv} _options_) -> (a{sv} _submission_)
	The options that Rerun would give to Submit, with the strings as ay. They hold the
	job's environment, so this too is only for its owner.

method *Forecast*(a{sv} _options_) -> (s _id_, t _start_usec_)
	Checks the options of Submit, or without a script those of Run, and makes no
	job. Gives the id that the job would get, and its estimated start, or 0.

method *RegisterSlurmStep*(aay _command_, a{sv} _options_) -> (s _id_, h _socket_)
	Keeps one of Slurm's steps, in one job with the others of its Slurm job. It is
	for the plugin of *corral-slurm*(7), and only root may call it. Unknown options
	are ignored here, because the plugin may be newer than the daemon.

method *List*(a{sv} _options_) -> (s _statuses_)
	An array of what runs or waits, each job followed by its steps. Options: job_id
	(s) for one job, and mine (b) or uid (u) for one user's. waiting (b), running (b) and
	steps (b) are false to leave those out. search (s) is a job's id or, in any case, a
	part of its user or of a name that the caller may read. With starts_by_usec (t), a
	waiting job is listed only if it is expected to start by then.

	Beyond 10,000 entries, ask in pages: limit (i) is the most jobs of one,
	and after (s) the last job of the page before. With brief (b), a field may be
	left out if it is null, false, 0 or empty, and ntasks if it is 1.

method *ListJobs*(a{sv} _options_) -> (aa{sv} _statuses_)
	The same, typed. Beyond about 1000 entries, ask in pages.

method *GetStatus*(s _id_) -> (s _status_)
	Its record, or while it runs, its record so far.

method *GetScript*(s _id_) -> (ay _script_)
	The script of a batch job, also of one that has ended.

method *Wait*(s _id_) -> (s _record_)
	Answers once it has ended. Set a long timeout, and call again if the daemon
	restarts meanwhile. Beyond 1024 waiting calls of a user, the oldest fails.

method *Watch*(s _occasion_, s _id_) -> (h _socket_)
	A SOCK_SEQPACKET socket that gets one packet at the *end* of _id_, at the next
	*change* of state in its job, or, with an empty _id_, once the node is *idle*. The
	caller may leave the bus meanwhile. If it closes without a packet, the daemon has
	gone: call again. It takes the rights of Wait or WaitIdle. A user may hold 4096,
	and the node 16384.

method *Cancel*(s _id_)
	SIGTERM, and SIGKILL after the grace. It does not wait for the tasks to end. For a
	job that had not started, it waits up to a second until the history has its record.

method *CancelMany*(as _ids_)
	Cancels those of the jobs that have not ended, with one write to the disk.

method *Control*(s _verb_, as _targets_, a{sv} _options_) -> (s _refused_)
	One command for up to 10,000 targets, which is answered once all that it did
	is on the disk. The _verb_ is cancel, hold, release, requeue, requeue-held,
	suspend, resume, signal or update. A target is an id, or some elements of an
	array, like 42\_[1-500,900]. The _options_ of signal are *signal* (i) and
	*process_only* (b), and those of update are *Update*'s. Those of a requeue are
	*delay_usec* (t), before which the next run does not start, and *ended* (b), with
	which it takes batch jobs that have ended too. _refused_ is a JSON
	array with an object for each target that was refused: its *id*, the *error*'s
	name without its prefix, a *code* and the *message*.

method *Hold*(s _id_)++
method *Release*(s _id_)
	Keep a waiting job from starting, and undo that.

method *Requeue*(s _id_)++
method *RequeueHeld*(s _id_)
	End the run of a batch job, which then waits again; or waits for Release.

method *Signal*(s _id_, i _number_)++
method *SignalProcess*(s _id_, i _number_)
	Signal each task's process group; or only the task's own process.

method *Suspend*(s _id_)++
method *Resume*(s _id_)
	Freeze the tasks and stop the clock, and undo that.

method *Update*(s _id_, a{sv} _options_)
	Options: name (s), and time_limit_usec (t), with 0 for none. For a job also
	comment, mail_type, mail_user, requeue and other_flags. For an array or a running
	sweep, array_most_at_once (i). For a job that waits also first (b), preempt (b),
	and of the LAUNCH OPTIONS ntasks, cpus_per_task,
	least_cpus, exclusive, memory_limit_bytes, memory_per_cpu_bytes, gpus,
	dependency, begin_usec, deadline_usec, least_time_usec, nice, partition, account,
	qos, constraint, reservation, licenses, input, output, error and cwd. Only the owner and
	root may change the last four, and mail_user.

method *Attach*(s _id_) -> (h _terminal_)
	A socket to the step's terminal, as *corral attach* uses it.

method *Follow*(s _id_) -> (h _output_)
	A socket with a copy of the output of a step of srun's, as *sattach* uses it.

method *QueryHistory*(a{sv} _options_) -> (s _records_, s _cursor_, b _more_)
	One page of records, which may be empty. While there is more, call again with
	the cursor. See HISTORY OPTIONS.

method *ListRecords*(a{sv} _options_) -> (aa{sv} _records_, s _cursor_, b _more_)
	The same, typed.

method *GetStory*(s _id_) -> (s _entries_)
	The last 1000 entries that corral has logged about a job, each with time_usec,
	message_id and message. It is empty for a job that the caller may not read.

method *ReadOutput*(s _id_, s _after_) -> (s _text_, s _cursor_)
	About a megabyte of what a step of the caller's own has written to the journal.
	_after_ is empty at first, and then the last _cursor_. _text_ is empty if nothing
	is new.

method *GetNode*() -> (s _node_)
	What *corral node --json* prints.

method *Drain*(s _reason_)++
method *Undrain*()
	Make new jobs wait, and undo that. The reason takes 1 to 1024 bytes.

method *PlanDrain*(t _time_usec_, s _reason_)
	Drains at that time, counted from 1970. Until then, only jobs that end before it
	start.

method *Reserve*(a{sv} _options_) -> (s _reservation_)
	Books resources, and answers with the reservation once it is on the disk. Options, as
	the flags of *corral reserve*: name (s), uids (au), gids (au), start_usec (t),
	end_usec (t), duration_usec (t), cpus (i), memory_bytes (t), gpus (i), licenses (s),
	lapse_usec (t), force (b) and change (b). GetNode lists the reservations.

method *Unreserve*(s _name_)
	Deletes one.

method *WaitIdle*()
	Answers once no job is running.

method *Reload*()
	Reads the configuration again. A mistake is an error, and changes nothing.

signal *StateChanged*(s _id_, s _state_)
	A job or step has a new state. The last is that of its record.

property s *Version*++
property b *Drained*++
property s *DrainReason*

## org.corral.Node1.Job

At /org/corral/Node1/job/42, until the job ends. The methods are the Manager's,
without the id. Anyone can read the properties. At most 128 waiting jobs have an
object; the Manager reaches all. For a job or step that ends within 0.1 s,
*StateChanged* may be the only signal.

method *GetStatus*() -> (s _status_)++
method *Wait*() -> (s _record_)++
method *Cancel*()++
method *Signal*(i _number_)++
method *Suspend*()++
method *Resume*()++
method *Hold*()++
method *Release*()++
method *Requeue*()++
method *Update*(a{sv} _options_)

property s *Id*++
property u *Uid*++
property s *Unit*
	Its id, its owner, and its systemd unit.

property s *State*
	pending, starting, running, suspended or completing.

property s *CPUs*
	A list like 0-3,8; empty while it is pending.

property s *User*++
property s *Name*++
property s *Reason*
	The name, and the reason of a job that has started, are empty for all but its
	owner and root.

property t *CPUUsageUSec*++
property t *ElapsedUSec*++
property t *TimeLimitUSec*++
property t *MemoryCurrent*++
property t *MemoryPeak*++
property d *GPUPercent*++
property t *GPUMemoryCurrent*++
property d *EnergyJoules*
	The highest value, or NaN, stands for unknown or unlimited. The current memory
	is without the page cache, and the peak with it. No signal carries the values of
	these and the three above.

## org.corral.Node1.Step

At /org/corral/Node1/job/42/step/0, until the step ends. It is like a job.

method *GetStatus*() -> (s _status_)++
method *Wait*() -> (s _record_)++
method *Cancel*()++
method *Signal*(i _number_)++
method *Suspend*()++
method *Resume*()++
method *Update*(a{sv} _options_)++
method *Attach*() -> (h _terminal_)

property s *Id*++
property u *Uid*++
property s *Unit*++
property s *State*++
property s *CPUs*++
property s *User*++
property s *Name*++
property s *Reason*++
property t *CPUUsageUSec*++
property t *ElapsedUSec*++
property t *TimeLimitUSec*++
property t *MemoryCurrent*++
property t *MemoryPeak*++
property d *GPUPercent*++
property t *GPUMemoryCurrent*++
property d *EnergyJoules*

## org.corral.Node1.Broadcast

At /org/corral/Node1. Files are read and written as the caller. Paths are
absolute.

method *Copy*(s _source_, s _destination_, a{sv} _options_) -> (o _transfer_)
	Copies a file or tree within this node. Options: force, sync, preserve and
	update (b), as the flags of *corral bcast*; and job (s), with which a relative
	destination is in that job's scratch folder, and the transfer ends with the job.

method *Receive*(ay _destination_, a{sv} _options_) -> (o _transfer_, h _stream_)
	Starts a receiver, and gives the socket to write a broadcast stream to. Options:
	force, sync and job; and folder_identity (s), by which *corral bcast* makes
	sure that the receiver sees the same folder as it does.

## org.corral.Node1.Transfer

At /org/corral/Node1/transfer/7. The last 128 that ended stay. Anyone can read the
properties, so they hold no path.

method *Wait*() -> (s _state_, s _reason_)
	Answers once the transfer has ended.

method *Cancel*()
	Answers once the receiver has gone and cleaned up.

signal *Finished*(s _state_)

property t *Id*++
property u *Uid*++
property s *Job*++
property s *Unit*
	Its number, its owner, its job if it has one, and its receiver's unit.

property s *State*
	running, completed, failed, cancelled, or lost if the receiver left no word.

property t *BytesDone*++
property t *BytesTotal*++
property t *Entries*++
property t *BytesPerSecond*
	Its progress. The total is an estimate until the end, and the rate is the
	average since the start.

## org.corral.Node1.Receiver

On each transfer, for its receiver's use.

method *Report*(a{sv} _status_)
	Tells corrald the progress and the result.

# LAUNCH OPTIONS

Most stand for a flag of *corral run*.

*job_id* (s), *name* (s), *time_limit_usec* (t)
	*--jobid*, *--job-name* and *--time*.

*ntasks* (i), *cpus_per_task* (i), *threads_per_core* (i), *gpus* (i)++
*overcommit* (b), *overlap* (b), *exclusive* (b), *immediate* (b)++
*cpu_bind* (s), *mem_bind* (s), *gpu_bind* (s), *distribution* (s), *mpi* (s)++
*detach* (b), *kill_on_bad_exit* (b), *whole* (b), *ntasks_per_node* (i)++
*partition* (s), *account* (s), *qos* (s), *constraint* (s), *reservation* (s)++
*licenses* (s), *mail_type* (s), *mail_user* (s), *notify* (s)++
*input* (s), *output* (s), *error* (s), *label* (b), *pty* (b)
	The flags of those names.

*gpu_type* (s)
	The _TYPE_ of *--gpus*.

*gpu_memory_limit_bytes* (t), *memory_auto* (b)
	*--gpu-mem* and *--mem auto*. With the second, memory_limit_bytes is where the limit starts.

*memory_limit_bytes* (t), *memory_per_cpu_bytes* (t)++
*swap_limit_bytes* (t), *pids_limit* (i)
	*--mem*, *--mem-per-cpu*, *--swap* and *--pids*.

*warning_signal* (i), *warning_lead_usec* (t), *warning_to_leader* (b)
	The three parts of *--signal*.

*dependency* (s), *kill_on_invalid_dependency* (b), *begin_usec* (t)++
*hold* (b), *nice* (i), *comment* (s)
	*--dependency* and the flags that follow it.

*pty_rows* (q), *pty_columns* (q)
	The terminal's size at the start; 24 by 80 by default.

*allocate* (b)
	As *corral alloc*.

*append* (b)
	Add to output files, instead of emptying them.

*sweep* (b), *command_retries* (i), *command_time_limit_usec* (t)++
*command_memory_limit_bytes* (t), *command_swap_limit_bytes* (t)++
*command_pids_limit* (i)
	As *corral map* uses them: each task is a slot, the command is
	/usr/libexec/corral/corral-sweep, and these limits are for each line.

*parent_step* (s)
	The step that this one is launched from, whose CPUs it may share.

*cwd* (s)
	An absolute path. The default is the caller's home.

*environment* (as), *login_environment* (b)
	NAME=value strings. Unless the second is false, PATH, HOME, USER, LOGNAME and
	SHELL are added where they lack.

*umask* (u)
	The default is 022.

*rlimits* (ax)
	The soft and the hard limit of resource 0, then of 1, and so on; -1 is
	unlimited. The default is the calling process's own, and none goes above its hard
	limit. The group and the priorities are always that process's, so it must be the
	one that connected to the bus.

*rank_commands* (aas)
	A command for each rank, as *--multi-prog* gives them. It needs ntasks. For
	a sweep it has one command: the feeder.

*as_slurm* (b), *submit_directory* (s)
	Give it Slurm's variables, Slurm's step numbers in file names, and Slurm's last
	line if it is ended. The folder is for SLURM_SUBMIT_DIR.

*deadline_usec* (t), *least_time_usec* (t), *least_cpus* (i)++
*wait_for_tasks_usec* (t), *unbuffered* (b), *keeps_task_count* (b)++
*task_prolog* (s), *task_epilog* (s), *login_profile* (b)
	Slurm's *--deadline*, *--time-min*, *--mincpus*, *--wait*, *--unbuffered*,
	*--preserve-env*, *--task-prolog*, *--task-epilog* and *--get-user-env*. With
	overcommit, a job holds just least_cpus.

*submit_line* (s), *other_flags* (as)
	For its record: the command as it was typed, and NAME=value for up to 32 flags.

*memory_if_enforceable* (b)
	Without a memory controller, reserve the memory instead of refusing the job.

*notices* (as)
	Lines for the start of the first task's stderr.

*program_in_scratch* (b)
	The program's name is relative to the job's scratch folder.

# BATCH OPTIONS

Submit takes the LAUNCH OPTIONS that make a new job, and these. It reads
no #SBATCH lines: *corral submit* turns those into options.

*script* (s), *command* (as)
	The script's text; its name and arguments.

*array* (s), *requeue* (b)
	The flags of those names. With requeue false, it is *--no-requeue*.

*token* (s)
	A random name for this submission. A second call with it gives the same job.

# HISTORY OPTIONS

*since_usec* (x), *until_usec* (x)
	Records whose life overlaps this span, counted from 1970.

*ids* (as), *users* (as), *names* (as), *states* (as)
	Only these; at most 1000 together. A job stands for its steps too.

*slurm_job_id* (s)
	Only that job of Slurm's, and its steps.

*slurm_members* (b)
	If that id is of an array or a heterogeneous job, its members too.

*jobs_only* (b)
	No steps.

*all_users* (b)
	Fail if the caller may not read others' records, instead of leaving them out.

*usage_only* (b)
	Everyone's jobs, for any caller, with only the fields that say who held and used
	how much. It does not go with names, states or search.

*others_usage* (b)
	A caller who may not read others' records gets that much of their jobs, beside
	their own records.

*by_arrival* (b)
	In the order of arrival instead of by id, so that the last cursor stays good
	for later records.

*search* (s)
	As for *List*.

*newest_first* (b)
	Those that ended last come first. It does not go with by_arrival.

*limit* (i)
	A page ends once it has that many records.

*cursor* (s)
	From the page before.

# ERRORS

Each name starts with org.corral.Error, and the message says what to do. Some errors
also have a code, such as no-such-partition. Just before such an error, the caller
alone gets the signal org.corral.Error.Code, with the code as its argument.

[[ *InvalidArgument*
:[ the call makes no sense
|  *NotFound*
:  there is no such job, step or user
|  *AccessDenied*
:  polkit said no
|  *LimitExceeded*
:  it asks for more than the node has or allows
|  *Unsupported*
:  this machine cannot enforce a limit
|  *Busy*
:  it cannot be done now
|  *Unavailable*
:  something did not answer; call again
|  *Failed*
:  anything else

# LIMITS

A call may hold 128 options and 300,000 elements, where 64 bytes of an ay count as
one. The reply to List may take 30 MiB.

# SEE ALSO

*corrald*(8), *corral*(1), *org.corral.Energy1*(5), *busctl*(1)
