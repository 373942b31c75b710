corral(1)

# NAME

corral - run jobs in systemd units, and account for them

# SYNOPSIS

*corral* [_OPTIONS_] _COMMAND_ [_ARGUMENT_...]

# DESCRIPTION

A _job_ holds CPUs, memory and GPUs of this node. A _step_ is one command in a
job, started as one or more _tasks_. A job's id is like 42, and its steps are
42.0, 42.1 and so on. The job ends when its first step does. No process of a step
outlives the step, and each job and step leaves one record in the history. Element
7 of the array 42 is a job with an id of its own, and is also known as 42_7.

A job or step that Slurm started has an id like slurm:123.0; see *corral-slurm*(7).
*status*, *acct* and *report* take those too, and where slurmd runs, also without
the prefix.

Flags that exist in Slurm's sbatch, srun, sbcast or sacct keep their spelling; for
those commands themselves, see *corral-slurm-commands*(1). A flag shown as *--flag*[=_VALUE_] takes its value only after an equals sign, or as in *-I5*.

```
$ corral run -n 2 -l printenv CORRAL_PROCID
0: 0
1: 1
```

# OPTIONS

These may stand before or after the command; *--version* only before it.

*-h*, *--help*
	Show the commands, or one command's flags and examples.

*--version*
	Show the version.

*--session*
	Use your own daemon on the session bus, which needs no root. See SESSION MODE
	in *corrald*(8).

*-H*, *--host* _HOST_
	Act on another host, over ssh. This is for queries and control. Commands that
	need this machine's files or descriptors, such as *run*, *logs*, *attach*,
	*bcast* and *doctor*, refuse it.

*--no-ask-password*
	Never prompt. Without it, polkit may ask for an administrator's password on a
	terminal.

# RUNNING

## corral run

*corral run* [_OPTIONS_] _COMMAND_ [_ARGUMENT_...]

Runs a command as a step, and waits for it. Inside a job it joins that job;
otherwise it makes one. Flags end at the command.

The tasks get your environment, working directory, umask, group, niceness and
resource limits. One task writes straight to your stdout and stderr; the lines of
several arrive whole. Signals are passed on to them, and Ctrl-Z stops them. A
second Ctrl-C within a second cancels the step, and so does the death of *corral
run*.

A job that does not fit waits its turn: users with less recent use go first, and
a job with a time limit may fill a gap. One that could never fit is refused. So
is a limit that this machine cannot enforce, and a job without a dependency whose
program, folder or input is missing.

*-n*, *--ntasks* _N_
	The number of tasks, up to 4096. The default is 1, or inside *corral alloc*
	the job's number.

*-c*, *--cpus-per-task* _N_
	CPUs for each task. This also sets OMP_NUM_THREADS, unless you have.

*-N*, *--nodes* 1
	Accepted for srun's sake. A step runs on one node.

*-O*, *--overcommit*
	Share CPUs, and reserve none. Such a job gives way to jobs that reserve theirs.

*--overlap*
	Share CPUs and GPUs with the job's other steps, instead of waiting for them.

*--whole*; *--exact*
	In a job, take all of its CPUs; or only those that the tasks ask for, which is
	the default.

*--exclusive*
	Take the whole node.

*--ntasks-per-node* _N_; *--mincpus* _N_
	The number of tasks, unless *--ntasks* gives it; the fewest CPUs in all.

*--threads-per-core* _N_
	Take whole cores, and use _N_ threads of each.

*--hint* _HINT_
	*nomultithread*, *compute_bound* and *memory_bound* use one thread of each core.

*--mem* _SIZE_
	Memory for all tasks together. A bare number is in MiB; K, M, G and T are
	powers of 1024. In a step, 0 means the job's memory. *auto* gives a job a limit that
	starts from its earlier runs, and grows; see *corral-tasks*(7).

*--mem-per-cpu* _SIZE_
	Memory for each CPU, instead of *--mem*.

*--swap* _SIZE_
	Swap beyond the memory limit. A job with a memory limit has none by default.

*--pids* _N_
	The most processes and threads at once, up to *MaxPidsPerJob=*.

*-G*, *--gpus* [_TYPE_:]_N_
	NVIDIA or AMD GPUs, MIG instances or MI300 partitions. A job can open only its
	own, and has none by default. _TYPE_ is words of the model, like a100, rtx4090
	or 1g.10gb. One that the node lacks is refused; in a batch script it stands for
	any.

*--gpu-mem* _SIZE_
	A share of one GPU: that much of its memory. A job that takes more is killed. See
	*corral-gpus*(7).

*--gres* gpu[:_TYPE_][:_N_]; *--gpus-per-node* _N_
	As *--gpus*. With shard for gpu, it is a share of _N_ GiB.

*--gpus-per-task* _N_; *--ntasks-per-gpu* _N_++
*--cpus-per-gpu* _N_; *--mem-per-gpu* _SIZE_
	Other ways to give the job's size. With the first two, each task sees only its
	own GPUs.

*--gpu-bind* _HOW_
	Which of the step's GPUs each task sees: *none* (all), *closest*,
	*per_task:*_N_, *single:*_TASKS_, *map_gpu:*_LIST_ or *mask_gpu:*_LIST_.

*--cpu-bind* [verbose,]_HOW_
	Bind each task: *none*, *threads*, *cores*, *sockets*, *ldoms* (NUMA nodes),
	*map_cpu:*_LIST_ or *mask_cpu:*_LIST_. A list has an entry for each rank,
	starts over when it runs out, and may repeat an entry as in 0\*2. By default
	tasks are bound to threads if they divide the step's CPUs between them.

*--mem-bind* [verbose,][prefer,]_HOW_
	Bind each task's memory: *none*, *local*, *map_mem:*_LIST_ or
	*mask_mem:*_LIST_.

*-m*, *--distribution* _HOW_
	How ranks spread over sockets: *cyclic* (the default) or *block*. Of a pair
	like block:cyclic, the second counts.

*-t*, *--time* _TIME_
	The time limit: M, M:S, H:M:S, D-H, D-H:M, D-H:M:S, or a span like 90s or 2h.
	Seconds are kept, and 0 means none. At the limit the tasks get SIGTERM, and
	SIGKILL after *KillWaitSec=*. Time spent suspended does not count.

*--signal* [B:]_SIGNAL_[@_SECONDS_]
	Send the signal that long before the time limit; 60 seconds by default, or
	halfway if the limit is no longer than that. With *alloc* and *submit*, it goes to
	the job's other steps, or with B: to the script's own process.

*-I*, *--immediate*[=_SECONDS_]
	Fail rather than wait for resources, or wait only that long.

*--dependency* _LIST_
	Wait for other jobs: *after*, *afterok*, *afternotok*, *afterany* or
	*aftercorr*, each with ids as in afterok:41:42, or *singleton*. With commas
	between them all must be met, and with ? any one.

*--kill-on-invalid-dep*
	Cancel the job if its dependency can never be met. By default it waits.

*--begin* _WHEN_
	Start no sooner: 18:00, noon, tomorrow, 2026-03-01T06:00 or now+1hour.

*--hold*
	Wait until *corral release*.

*--nice*[=_N_]
	Your own jobs go in order of this number, the lowest first. It is 0 by
	default, and 100 for the flag alone.

*--comment* _TEXT_
	A note of up to 1024 bytes, for the record.

*-p*, *--partition* _NAME_; *-q*, *--qos* _NAME_
	The partition whose limits and priority the job has. With *scavenger*, it uses
	what is idle, beyond your caps, and makes way for other jobs. See
	*corral-queue*(7).

*--reservation* _NAME_
	Run in that reservation. The time limit is cut to its end.

*-L*, *--licenses* _LIST_
	Licences, like ansys:2,matlab. Those that *Licenses=* lacks are not counted.

*-A*, *--account*; *-C*, *--constraint*
	Each takes a name, which is only recorded. See *Features=* in *corral.conf*(5).

*--mail-type* _LIST_; *--mail-user* _ADDRESSES_
	Send the job's report by mail, to you or to those: at *BEGIN*, *END*, *FAIL*,
	*REQUEUE* or *INVALID_DEPEND*, which together are *ALL*, or at *TIME_LIMIT* and
	*TIME_LIMIT_50*, *\_80* and *\_90* percent of it. An array sends one mail,
	or with *ARRAY_TASKS* one for each element. See *MailProgram=*. The mail about idle
	GPUs is sent unasked; name *IDLE_GPUS* to have *--notify* run then too.

*--notify* _COMMAND_
	Run that under /bin/sh at the events of *--mail-type*, or without any at the
	job's end. See NOTIFICATIONS.

*--test-only*
	Only check the request, and say when it would start.

*--multi-prog*
	_COMMAND_ is a file with a line for each set of ranks, like "0 ./leader" and
	"1-7 ./worker %t". \* stands for the other ranks, %t for the rank, and %o for
	its place in the set.

*--mpi* _HOW_
	How an MPI library finds the other ranks. *auto*, the default, serves Open MPI
	and MPICH to a step of two tasks or more. *pmix* and *pmi1* serve one of them,
	even to one task. With *none*, each task is a world of its own.

*-K*, *--kill-on-bad-exit*
	End the step when a task fails.

*-J*, *--job-name* _NAME_
	A name of up to 256 bytes. The default is the program's.

*-D*, *--chdir* _FOLDER_
	The tasks' working directory.

*--export* _LIST_
	The environment: *ALL* (the default), *NONE*, or a list like
	ALL,NAME,NAME=value. Without ALL, PATH, HOME, USER, LOGNAME and SHELL are set
	as for a login. A value with commas goes in quotes: 'ALL,D="0,1"'.

*-i*, *--input* _FILE_
	Stdin: *all* (the default: each task reads a copy), *none*, a rank, or a file.

*-o*, *--output* _FILE_
	Stdout: a file, *none*, a rank, or *journal*. See FILE NAMES.

*-e*, *--error* _FILE_
	The same for stderr. By default it goes where *--output* says.

*--open-mode* _HOW_
	What to do with an output file that exists: *truncate* (the default) or
	*append*. A step inherits *append* from its script.

*-l*, *--label*
	Start each line of output with its rank.

*--pty*
	Give rank 0 a terminal. This excludes *--label*, *--input* and *--error*.

*-d*, *--detach*
	Print the step's id and return. Output goes to corral-%J.out by default.

*--jobid* _ID_
	Join that job.

*--bcast*[=_DEST_]
	Copy the program to the job's scratch folder, or to _DEST_, and run the copy.

*--record* _FILE_
	Write the step's record there, as JSON.

*--summary*
	Show what the step used, on stderr.

```
$ seq 100000 >numbers
$ corral run -c 2 -t 10min --summary xz -T2 -k numbers
$ corral run -n 2 -o 'rank-%t.txt' printenv CORRAL_PROCID
$ cat rank-1.txt
1
$ corral run -t 1s sleep 60
$ echo $?
124
```

## corral alloc

*corral alloc* [_OPTIONS_] [_COMMAND_ [_ARGUMENT_...]]

Makes a job and runs the command, or your shell, in it. The command runs once and
reserves none of the job's CPUs. Each *corral run* from there is a step of the
job, and the job ends with the command.

It takes the flags of *corral run*, except *--jobid*, *--multi-prog* and *--bcast*.

*--no-shell*
	Run nothing, and return once the job has its resources. It lasts until it is
	cancelled or its time is up; *corral run --jobid* uses it.

```
$ corral alloc -n 2 sh -c 'corral run -n 1 echo one; corral run echo two'
one
two
two
```

## corral submit

*corral submit* [_OPTIONS_] {_SCRIPT_ | -} [_ARGUMENT_...]

Queues a copy of the script, and prints the job's id once it is on the disk. The
script needs a #! line, and runs like the command of *corral alloc*. Its output
goes to slurm-%j.out, or in an array to slurm-%A\_%a.out; missing folders are made.

Its #SBATCH lines before the first command are read as sbatch reads them. The
SBATCH\_\* variables win over them, and these flags over both.

*-a*, *--array* _INDICES_
	One job for each index, like 1-100, 0-90:10 or 1,3,7. With %_N_ at the end, only
	_N_ run at once.

*--requeue*; *--no-requeue*
	Run it again if the node goes down under it; or never, not even on request.

*-W*, *--wait*
	Return when it has ended, with its exit status, or an array's highest.

*--wrap* _COMMAND_
	Run that under /bin/sh, in place of a script.

*--export-file* _FILE_
	Variables, each ended by a NUL, in place of yours. A number is a descriptor.

*--get-user-env*
	Add the variables of a fresh login shell, when the job starts.

*-n*, *--ntasks*; *-N*, *--nodes*; *-c*, *--cpus-per-task*; *-O*, *--overcommit*++
*--exclusive*; *--threads-per-core*; *--mem*; *--mem-per-cpu*; *--swap*; *--pids*++
*-G*, *--gpus*; *-t*, *--time*; *--signal*; *-J*, *--job-name*; *-D*, *--chdir*++
*--export*; *-i*, *--input*; *-o*, *--output*; *-e*, *--error*; *--open-mode*++
*--dependency*; *--kill-on-invalid-dep*; *--begin*; *--hold*; *--nice*; *--comment*++
*--ntasks-per-node*; *--mincpus*; *--hint*; *--gpu-mem*; *--gres*; *--gpus-per-node*++
*--gpus-per-task*; *--ntasks-per-gpu*; *--cpus-per-gpu*; *--mem-per-gpu*++
*--mem-bind*; *--gpu-bind*; *-m*, *--distribution*; *--mail-type*; *--mail-user*++
*-p*, *--partition*; *-A*, *--account*; *-q*, *--qos*; *-C*, *--constraint*++
*--reservation*; *-L*, *--licenses*; *--notify*; *--test-only*
	As for *corral run*.

```
$ printf '#!/bin/sh\\n#SBATCH -o n-%%a\\necho $SLURM_ARRAY_TASK_ID\\n' >job.sh
$ id=$(corral submit --array 1-3 job.sh)
$ corral submit --dependency afterok:$id -W -o sum --wrap 'echo $(cat n-*)'
42
$ cat sum
1 2 3
```

## corral rerun

*corral rerun* [_OPTIONS_] _ID_

Submits a batch job that has ended again, and prints the new id. The new job has the
old one's script, arguments, folder, environment and flags, as they were last updated.
It has none of its begin time, deadline or hold, and no dependency but *singleton*.
_ID_ may be an array, or one element, like 42_7.

Only the job's owner may do this, and only for *KeepEnvironmentSec=* after its end. The
script is the copy that was submitted, so submit a script that you have mended anew.

It takes the flags of *corral submit*, except *--wrap*, *--export-file* and
*--get-user-env*. Each replaces the job's own. In *--export*, ALL is the old environment.

*--failed*
	Only the elements that did not complete, with those that never started. They are
	a new array, whose SLURM_ARRAY_TASK_COUNT counts only them. If all completed,
	nothing is submitted, and the exit status is 125.

```
$ id=$(corral submit --array 1-3 --wrap '[ $CORRAL_ARRAY_INDEX != 2 ] || [ $MENDED ]')
$ corral wait $id
$ echo $?
1
$ corral rerun $id --failed --export ALL,MENDED=1 -t 5min --wait
42
```

## corral map

*corral map* [_OPTIONS_] {_FILE_ | -}

Runs a _sweep_: each line of the file, or of stdin, is a shell command. Each has a
cgroup and a record of its own, with an id like 42.0_7, and its number, from 0, in
CORRAL_INDEX. Blank lines and comments do not count, and a line must be under
128 KiB. A command has completed only once its output is written. A tally on the
client's stderr ends the sweep.

The flags for CPUs, memory, processes, GPUs and time are for each command. With %a
in *--output* or *--error*, each command has a file of its own; otherwise its
output comes in one piece when it ends. Missing folders are made.

While it is another user's turn, a sweep runs fewer commands at once; see
*corral-queue*(7).

A command that fails ends alone, and *corral cancel 42_7* ends one. What its shell
leaves running is killed after half a second. The shell is /bin/sh, or bash if you
have exported functions, such as *module*. Other users can see a running command, as
in *ps*(1).

The input is read as it is needed, so it may be endless. The sweep stops at a line
that is not UTF-8, holds a NUL or a carriage return, or ends in a backslash. It also
stops if output cannot be written. Output is not synced to the disk.

*-j*, *--jobs* _N_
	Commands at once. The default is as many as there are CPUs for; with *--gpus* or
	*--gpu-mem* there is no default.

*--retries* _N_
	Try a command that fails up to _N_ times more; at most 1000.

*--resume* _ID_
	Skip each line that this earlier sweep completed, wherever it stands now. A
	command keeps its number, and an edited line takes that of the line that it
	replaces. A command that was *lost* runs again. Without _FILE_, it runs in that sweep's folder, with
	its file and its flags, to which yours are added.

*--total-time* _TIME_
	The time limit of the whole sweep.

*-c*, *--cpus-per-task*; *-O*, *--overcommit*; *--exclusive*; *--threads-per-core*++
*--mem*; *--mem-per-cpu*; *--swap*; *--pids*; *-G*, *--gpus*; *--gpu-mem*; *-t*, *--time*++
*-I*, *--immediate*; *-J*, *--job-name*; *-D*, *--chdir*; *--export*++
*-o*, *--output*; *-e*, *--error*; *--open-mode*++
*--dependency*; *--kill-on-invalid-dep*; *--begin*; *--hold*; *--nice*; *--comment*++
*--mail-type*; *--mail-user*; *--notify*; *-d*, *--detach*; *--record*; *--summary*++
*-p*, *--partition*; *-A*, *--account*; *-q*, *--qos*; *-C*, *--constraint*++
*--reservation*; *-L*, *--licenses*
	As for *corral run*.

```
$ printf 'echo %s\\n' red green blue >commands
$ corral map -j 2 -t 1min -o colour-%a.txt commands
$ cat colour-2.txt
blue
```

# WORKING IN A JOB

## corral shell

*corral shell* [_OPTIONS_] [_ID_]

Opens your shell in a running job of yours; without an id, in your only one. It is a
step that shares all of the job's CPUs, memory and GPUs, and has your present folder and
environment. What it leaves running ends with it. Off a terminal, it reads commands
from stdin.

```
$ id=$(corral alloc --no-shell)
$ echo 'echo in $CORRAL_JOB_ID' | corral shell $id
in 42
$ corral cancel $id
```

## corral ssh-proxy

*corral ssh-proxy* [_OPTIONS_]

For the ProxyCommand of *ssh_config*(5). It finds the job that it made earlier under
the name of *--job-name*, "ssh" by default, or else makes one. Once the job runs, it
serves ssh inside it, on stdin and stdout. Meanwhile it says on stderr why the job
waits, and the job keeps its place if ssh gives up.

The server is the node's *sshd*(8), run as you, without PAM and on no port. It lets in
only you, with a key from ~/.ssh/authorized_keys or ~/.ssh/corral/authorized_keys. Its
host key is ~/.ssh/corral/host_key, which is made at the first use.

A session has the job's CPUs, GPUs and variables, as the shell of *corral alloc* does.
Variables with a line break are left out, and so are all but the last 900. TMUX_TMPDIR
is the job's scratch folder. What a session leaves running lasts as long as the job.
Each connection is a step, and a job takes 64 at once. One whose client is silent for
five minutes is closed.

It takes the flags of *corral submit*, except *-a*, *--array*, *--requeue*, *--no-requeue*,
*-W*, *--wait*, *--wrap*, *--export-file* and *--get-user-env*. They count only when the
job is made. *--output* is for corral's own messages, and is *journal* by default.

*--linger* _TIME_
	End the job once it has had no connection for so long; 15min by default, and at
	least 1s.

# WATCHING

Of other users' jobs you see whose they are, and what they hold and use. Names and
commands take the polkit action *org.corral.read-all*.

On a terminal, tables are fitted to its width, or to *COLUMNS*. In a pipe they
are not, and their columns do not change between releases.

## corral list

*corral list* [_OPTIONS_] [_ID_...]

Lists the jobs that run or wait. A job is *pending*, *starting*, *running*,
*suspended* or *completing*.

On a terminal, a row has what the job holds or asks for, and its time left, its
estimated start or what it waits for. An array or a sweep has one row, with how many
of its parts are done, have failed and run, and the time to go at the pace so far.

*-s*, *--steps*; *-r*, *--elements*
	Show each job's steps too; each element of an array that has started.

*--tree*
	Draw each job below the latest of those that it waits for.

*--by-user*
	Show how much each user holds, how many of their jobs wait, and their standing:
	their turn, of which 1 goes first, their recent use in hours of the whole node,
	and their weight. With *--me*, even if you have no job.

*--me*; *-u*, *--user* _USERS_
	Only your jobs, or those users'.

*-n*, *--name* _NAME_; *-t*, *--state* _STATES_
	Only those of that name; only those in these states.

*--json*
	Print an array of the records so far, with the steps.

## corral status

*corral status* [_OPTIONS_] _ID_

Shows a job, a step or a sweep's command, running or ended: its state, its tasks and
what it has used. Of a sweep, it lists the commands that run.

*-w*, *--nodelist* _HOSTS_
	Merge a Slurm job's records from these nodes, over ssh. If one of its nodes is
	left out or does not answer, it is named, and the exit status is 125.

*--json*
	Print an array: its record, and then those of a job's running steps.

## corral top

*corral top* [_OPTIONS_]

Shows the jobs' use of CPUs, memory and GPUs, the load outside jobs, and the GPUs that a
job holds but keeps less than 5% busy. *q* quits.

*-d*, *--delay* _TIME_
	The time between updates; 2s by default, and at least 100ms.

*-n*, *--iterations* _N_
	Stop after _N_ updates. Off a terminal, and with *--json*, the default is 1.

*--json*
	Print a line of JSON for each update.

## corral wait

*corral wait* [_OPTIONS_] _ID_...

Waits for jobs or steps to end, and exits with the highest of their statuses.

*-n*, *--name* _NAME_; *--me*; *-u*, *--user* _USER_
	Select as under CONTROLLING.

*--json*
	Print their records.

## corral logs

*corral logs* [_OPTIONS_] _ID_

Prints the output that a step sent to files or to the journal. A job stands for
its first step.

*-f*, *--follow*
	Go on until the step ends.

*--events*
	Print instead what corral has logged about the job: who submitted, held or
	cancelled it, and how each step ended. It needs no right to read the journal.

```
$ id=$(corral run -d echo hello)
$ corral wait $id
$ corral logs $id
hello
```

## corral attach

*corral attach* [_OPTIONS_] _ID_

Connects to the terminal of a step that was started with *-d --pty*, in place of
whoever was attached. Press Ctrl-] three times to leave it running. Only its
owner and root may attach.

# CONTROLLING

These commands take ids, apart or joined by commas, or else pick your own jobs:
*--name* those of that name, and *--me* all. *--user* picks all of that user's. An
array stands for its elements, and 42\_[1-500] for some of them. One that fails does not stop the others. For other
users' jobs, see PERMISSIONS in *corrald*(8).

## corral cancel

*corral cancel* {_ID_... | *-n*, *--name* _NAME_ | *--me* | *-u*, *--user* _USER_}

Ends jobs, steps or a sweep's running commands: SIGTERM, and SIGKILL after *KillWaitSec=*.

## corral signal

*corral signal* _SIGNAL_ {_ID_... | *-n*, *--name* _NAME_ | *--me* | *-u*, *--user* _USER_}

Sends a signal, by name or number, to each task's process group. To a job, it
reaches the script and every step, once each. During a launch it waits until the
tasks have reached their program; SIGHUP, SIGINT, SIGQUIT, SIGTERM and SIGKILL do
not wait. A step that waits for resources gets no signal.

## corral suspend

*corral suspend* {_ID_... | *-n*, *--name* _NAME_ | *--me* | *-u*, *--user* _USER_}

Freezes jobs or steps. They keep their resources, and their clock stops. Tasks
that have yet to start are frozen before they run. An owner's job that has a time
limit stays suspended only while no other user's job waits for resources.

## corral resume

*corral resume* {_ID_... | *-n*, *--name* _NAME_ | *--me* | *-u*, *--user* _USER_}

Lets suspended jobs or steps go on. Only an administrator can undo an
administrator's suspension.

## corral hold

*corral hold* {_ID_... | *-n*, *--name* _NAME_ | *--me* | *-u*, *--user* _USER_}

Keeps waiting jobs from starting. An array's running elements go on, and are held
if they are requeued.

## corral release

*corral release* {_ID_... | *-n*, *--name* _NAME_ | *--me* | *-u*, *--user* _USER_}

Lets held jobs start. Only an administrator can undo an administrator's hold.

## corral requeue

*corral requeue* {_ID_... | *-n*, *--name* _NAME_ | *--me* | *-u*, *--user* _USER_}

Ends the run of batch jobs, which then wait again under the same id. Each run has
a record, and adds to the output files.

*--hold*
	Have them wait until *corral release*.

## corral update

*corral update* [_OPTIONS_] {_ID_... | *-n*, *--name* _NAME_ | *--me* | *-u*, *--user* _USER_}

*-t*, *--time* _TIME_
	A new time limit, counted from the start; 0 for none. Going beyond
	*MaxTimeSec=*, or delaying a reservation or another user's next job, takes
	*org.corral.lift-limits*.

*-J*, *--job-name* _NAME_
	A new name.

*--comment* _TEXT_
	A new comment.

*--ntasks*; *-c*, *--cpus-per-task*; *--mem*; *--mem-per-cpu*; *-G*, *--gpus*++
*--dependency*; *--begin*; *--nice*++
*-p*, *--partition*; *-A*, *--account*; *-q*, *--qos*++
*--reservation*; *-L*, *--licenses*
	For a job that waits, as for *corral run*. A dependency of 0 is none. The type
	of GPU cannot be changed, and *--gpus* turns a share into whole GPUs.

*--first*
	Put a waiting job before your others of its partition. With
	*org.corral.manage-jobs*, it goes before everyone's, but stays within its user's
	caps. *--first=no* undoes that.

*--preempt*
	For an administrator: put one job first, and have running jobs make way for it, as
	scavengers do. None does unless the job can then start.

*--throttle* _N_
	How many elements of an array, or commands of a running sweep, run at once; 0 for
	all.

```
$ corral run -d -J nap -t 1h sleep 1000
42.0
$ corral update -t 8h --name nap
$ corral suspend --name nap
$ corral resume --name nap
$ corral cancel --name nap
```

# HISTORY

A record's state is *completed*, *failed*, *cancelled*, *timeout*,
*out-of-memory*, *requeued*, or *lost* if a keeper or the node died. A figure that
was not measured is null in JSON, and empty or a dash in a table.

## corral acct

*corral acct* [_OPTIONS_] [_ID_...]

Shows the history of jobs and steps, and those that still run. Without ids, times
or a cursor, it starts at midnight. It warns on stderr if the history could not
take some records.

*-S*, *--starttime*, *--since* _WHEN_; *-E*, *--endtime*, *--until* _WHEN_
	Only what ran between these: 2026-03-01, 03/01/26, 2026-03-01T14:00, 14:00, noon,
	yesterday, now-7days or "2 hours ago". Times are local, unless they end in Z or
	an offset.

*-u*, *--user* _USERS_
	Only these users' jobs, by name or uid.

*-a*, *--allusers*
	Everyone's jobs, asking for a password if need be.

*-s*, *--state* _STATES_
	Only these states, like failed,timeout. Slurm's short names work too.

*-j*, *--jobs* _IDS_
	Only these jobs or steps.

*--name* _NAMES_
	Only these names.

*-w*, *--nodelist* _HOSTS_
	As for *corral status*.

*-X*, *--allocations*
	Jobs without their steps.

*-o*, *--format* _COLUMNS_
	The columns: sacct's, like JobID,Elapsed,MaxRSS, or any field of the record.
	JobName%10 cuts one to that width in a table. A second *-o* adds columns.

*-e*, *--helpformat*
	List the columns.

*-n*, *--noheader*
	Print no headings.

*-P*, *--parsable2*; *--csv*; *--json*
	Print with | between the columns, as CSV, or as an array of whole records.

*--cluster*
	The ended jobs of all nodes of a Slurm cluster, from its database; see
	*corral-slurm*(7). Totals then also show what was held and not used, and how
	many jobs had no summary.

*--group-by* _KEYS_
	Totals by *user*, *account*, *partition*, *name*, *state*, *day*, *month* or *job*,
	or by several, like account,month. A job that crosses the end of a day, a month
	or the span is shared out by time. With *-a*, anyone gets this node's totals of
	all users by user, day and month. With *--json*, totals also have unused_cpu_hours,
	memory_gib_hours, unused_memory_gib_hours, unused_gpu_hours, started_jobs, wait_hours
	and longest_wait_hours. A job's wait counts where it started.

*--unused* _WHAT_
	Rank jobs, or the groups of *--group-by*, by the hours of *cpus*, *memory* or
	*gpus* that they held and did not use. Memory counts as used up to its peak. Jobs
	whose use was not measured are left out.

*--cursor-file* _FILE_
	Only records that are new since the last run with this file. The file changes
	only once all has been printed, so an export that fails loses nothing.

```
$ corral run -J probe false
$ echo $?
1
$ corral acct -X -n -P --name probe -o JobName,State,ExitCode
probe|failed|1:0
$ corral acct -S now-7days --group-by day --csv
$ corral acct --json --cursor-file cursor >new-records.json
```

## corral report

*corral report* [_OPTIONS_] _ID_

Says why a job or step ended, and how well it used what it had. After a failure it
shows the last lines of the output file.

What to ask for next time comes from this run and from your last ten of the same name
and size that completed. A run that hit a limit teaches only that it needs more, and
one that failed nothing. Memory is advised only where a memory controller measured it.

For a job of Slurm's, the advice comes from that job alone. The report also has Slurm's
state and exit code, the rank and node that failed, the slowest node, and each run.

*-w*, *--nodelist* _HOSTS_
	As for *corral status*.

*--append*
	Add the report to the end of the job's log, as the job's user.

*--json*
	Print its record, with cpu_efficiency, memory_efficiency and suggested_flags; for
	a job of Slurm's that was requeued, also with runs and all_runs.

# COPYING

## corral bcast

*corral bcast* [_OPTIONS_] _SOURCE_ _DEST_

Copies a file or tree to this node or to many; see *corral-broadcast*(7). Each node
gets an exact copy or none. A _DEST_ that ends in a slash is a folder to put it in.

The nodes are those that you list, or else those of the Slurm allocation that you
are in, or else this one. They pass the stream on to each other over ssh or srun,
so each must be able to reach the others. In a job of corral's, a relative _DEST_
goes to the job's scratch folder.

*-w*, *--nodelist* _HOSTLIST_
	The nodes, like n[01-16],gpu3; up to 65536. With a slash in it, a host file.

*--hostfile* _FILE_
	A file that lists the nodes, or - for stdin. Comments and counts, as in n1:4
	or n1 slots=4, are ignored.

*--local*
	Only this node, even in a Slurm allocation.

*-j*, *--jobid* _JOB_
	Copy for that job of this node, or else to that Slurm job's nodes.
	slurm:_JOB_ always means Slurm's.

*-f*, *--force*
	Replace _DEST_ if it exists. A tree is replaced whole, never merged.

*-u*, *--update*
	Replace _DEST_, sending only what differs from it.

*-p*, *--preserve*
	Keep modification times. Modes are always kept.

*--sync*
	Wait until the copy is on the disk.

*-C*, *--compress*[=_CODEC_]
	*auto*, *none*, *lz4*, *zlib*[:_LEVEL_] or *zstd*[:_LEVEL_]; alone, lz4. The
	default is auto between nodes, and none within one.

*-s*, *--size* _SIZE_
	The block size, from 4K to 64M; 1M by default.

*--send-libs*
	Also send a program's shared libraries, to the folder _DEST_\_libs. Put that
	in LD_LIBRARY_PATH.

*--exclude* _FOLDERS_
	Whose libraries not to send, or *none*. The default is
	/lib,/usr/lib,/lib64,/usr/lib64.

*-F*, *--fanout*, *--treewidth* _N_
	How many nodes each one serves, up to 64; 2 by default.

*-t*, *--timeout* _TIME_
	Give up on a node that is silent for this long, from 1s to 24h; 30s by default.

*--rsh* _COMMAND_
	How to reach a node: *ssh* (the default), *srun*, or a command with %h for the
	host. Quotes hold a word together, and nothing is expanded.

*--remote-corral* _PATH_
	Where corral is on the nodes.

*--direct*
	Receive without corrald, with the mounts that ssh or srun gave. Use it where a
	job has a /tmp of its own.

*-v*, *--verbose*; *--json*
	Print a summary, as text or as JSON.

```
$ mkdir data && seq 1000 >data/input
$ corral bcast -p data copy
$ diff -r data copy
```

# THE NODE

## corral node

*corral node* [_OPTIONS_] [*topology* | *drain* _REASON_ | *undrain* | *reload*]

Alone, it shows the node's state, what is free, and faults that have not cleared.
*topology* draws the sockets, NUMA nodes, cores and GPUs, with the job on each.
Both name the processes outside jobs that use a GPU.

After *drain*, running jobs go on and new ones wait until *undrain*, across
reboots too. *reload* reads *corral.conf*(5) again. These three take the polkit
action *org.corral.manage-node*.

Where slurmd runs, *drain* and *undrain* also drain and resume the node in Slurm. They
wait up to 15 s for that; afterwards corral keeps trying by itself. A node that
someone else has drained in Slurm stays so.

*--wait*
	With *drain*: return once no job is running.

*--at* _WHEN_
	With *drain*: begin then. Until then, only jobs whose time limit and grace end
	before it start. *undrain* drops the plan.

*--json*
	Print the state and the topology as JSON.

```
# corral node drain --wait kernel update
# corral node undrain
```

## corral reserve

*corral reserve* [_OPTIONS_] [_NAME_]

Books resources for some users; with no amount, the whole node. Without options, it
lists the reservations. Making, changing and deleting one take the polkit action
*org.corral.reserve*. See RESERVATIONS in *corral-queue*(7).

*-u*, *--users* _USERS_; *-g*, *--groups* _GROUPS_
	Who may use it, with commas between. root always may.

*--begin* _WHEN_
	As for *corral run*. The default is now.

*-t*, *--time* _TIME_; *--end* _WHEN_
	Its length, or its end.

*-c*, *--cpus* _N_; *--mem* _SIZE_; *-G*, *--gpus* _N_; *-L*, *--licenses* _LIST_
	What it books. GPUs come with *CPUsPerGPU=* CPUs each, or else with their share of
	the node's, unless you give *--cpus*.

*--lapse* _TIME_
	Delete it once it has begun and has had no job, running or waiting, for so long.

*--force*
	Book it even if jobs that run now may not have ended by then. They are not ended.

*--change*; *--delete*
	Change the reservation of that name, which keeps what you do not give; or delete
	it.

*--json*
	Print an array of the reservations.

```
# corral reserve demo --users alice --cpus 1 --begin now+1hour --time 2h
# corral reserve demo --change --time 3h
# corral reserve --delete demo
```

## corral energy

*corral energy* [_OPTIONS_]

Shows the node's power and energy, its meters, and the share of each running job.
See *corral-energyd*(8).

*-w*, *--watch*
	Print a line at each new reading, until interrupted.

*-a*, *--all*
	Also say why each other kind of meter was not found.

*--json*
	Print JSON; with *--watch*, one object a line.

## corral metrics

*corral metrics* [_OPTIONS_]

Prints the figures of the node and the running jobs in Prometheus's text format.
If corrald does not answer, it prints corral_up 0 and fails. Enable
corral-metrics.timer to have them written every 30 seconds for node_exporter.

*-o*, *--output* _FILE_
	Replace that file atomically.

*--names*
	Include job names, which whoever reads the metrics will see.

```
$ corral metrics | grep '^corral_up'
corral_up 1
```

## corral doctor

*corral doctor* [_OPTIONS_]

Says what on this machine would stop a feature, and the cure. It works with the
daemon or the bus down. It exits with 1 after a failure, and with 0 if there were
only warnings.

*--drain*
	After a failure, drain the node in Slurm; with none, resume it if an earlier
	*--drain* had drained it. It is for root, as Slurm's HealthCheckProgram.

*--json*
	Print the findings as JSON.

# NOTIFICATIONS

The command of *--notify* runs as you, outside the job, in the job's folder or
else in your home. Its stdin is the job's record of that moment, as a line of JSON;
see *corral-record*(5). It has none of the job's variables, but these:

*CORRAL_NOTIFY_JOB*, *CORRAL_NOTIFY_EVENT*
	Like 42 or 42_7, and like END or FAIL.

*CORRAL_NOTIFY_MESSAGE*
	A line for people, like "corral job 42 (train) on gpu1 ended: failed".

A script can ask for it with "#SBATCH --notify", which a real Slurm refuses. A step
within a job cannot. If you give *--mail-type* and the node can send mail, you get
the mail too.

The command may have 2048 bytes. It gets a minute, or *HookTimeoutSec=* if that is
less, half a CPU, 256 MiB, 64 processes and no GPU. What it leaves running is killed.
Yours run one at a time and in order, and after a burst of 20, one a second. Up to
1000 wait, also across a restart of the daemon; further ones are dropped.

A command that fails is not tried again. *corral logs --events* then shows the end of
what it printed, and so does the last line of a batch job's output. The command is part
of the record, and *ps*(1) shows it while it runs, so keep a secret URL in a file, as
with *curl -K*.

```
$ corral submit --notify 'echo "$CORRAL_NOTIFY_MESSAGE" >>news' --wrap true
42
```

# FILE NAMES

The names of *--input*, *--output* and *--error* are relative to the tasks'
working directory, and are opened as you. In them:

[[ *%j*
:[ the job's number
|  *%A*
:  the array's number, or else the job's
|  *%s*
:  the step's number; for a batch script, "batch"
|  *%J*
:  both, as in 42.0; for a batch script, the job's alone
|  *%t*
:  the rank, which gives each task a file
|  *%a*
:  the index in an array; in a sweep, the command's number
|  *%b*
:  the last digit of that index
|  *%x*
:  the name
|  *%u*
:  the user
|  *%N*, *%n*
:  the short host name; 0
|  *%%*
:  a percent sign

A width, as in %4j, pads a number with zeros, to 10 digits at most. A backslash
anywhere turns all of this off.

/dev/fd/_N_, /dev/stdin, /dev/stdout, /dev/stderr and /dev/tty are those of *corral
run*, and do not go with *--detach* or *--pty*.

# ENVIRONMENT

Tasks get:

*CORRAL_JOB_ID*, *CORRAL_STEP_ID*
	Like 42 and 42.0. *corral run* and *corral bcast* read them, to stay in the job.

*CORRAL_PROCID*, *CORRAL_NTASKS*, *CORRAL_CPUS_PER_TASK*
	The task's rank, from 0, and the step's size.

*CORRAL_INDEX*
	In a sweep, the command's number. CORRAL_PROCID is then its slot.

*CORRAL_OPEN_MODE*
	*append* if the step's files are appended to. *run* and *map* read it.

*CORRAL_SCRATCH*
	A private folder of the job's, which is removed when the job ends.

*CUDA_VISIBLE_DEVICES*, *ROCR_VISIBLE_DEVICES*, *HIP_VISIBLE_DEVICES*
	The step's GPUs, on a node that has any. CUDA_DEVICE_ORDER is then PCI_BUS_ID, and
	your GPU_DEVICE_ORDINAL is removed. MIG instances are named by UUID.

*CORRAL_GPU_UUIDS*, *CORRAL_GPU_MEM*
	Their UUIDs, with commas between; the size of its share in MiB, if it has one.

*CONTAINERS_CONF_OVERRIDE*
	Unless you have set it, a file that keeps podman's containers inside the job.

A batch script also gets the variables of *corral-slurm-commands*(1), and:

*CORRAL_ARRAY_JOB_ID*, *CORRAL_ARRAY_INDEX*
	In an element of an array.

*CORRAL_RESTART_COUNT*
	From its second run on, the number of earlier ones.

corral also reads:

*CORRAL_SESSION*
	If 1, as if *--session* were given. Tasks in session mode have it set.

*CORRAL_RSH*
	The default of *--rsh*.

*COLUMNS*
	The width to fit a terminal's output to.

*NO_COLOR*
	If not empty, no colour is used. Colour is only ever sent to a terminal.

# EXIT STATUS

*run*, *alloc*, *map*, *wait*, *attach* and *submit --wait* exit with 128 plus the signal
if a task died of one, and otherwise with the highest exit code of the tasks, or:

[[ *124*
:[ the time limit was reached
|  *125*
:  corral failed or refused, or the step was lost
|  *126*
:  the command cannot be executed
|  *127*
:  the command was not found
|  *137*
:  out of memory

If Ctrl-C ends the tasks, *run*, *alloc* and *map* die of SIGINT, which a shell shows
as 130. The other commands exit with 0, or with 125 on an error.

# LIMITS

A command and its environment may take 8 MiB together, or what the kernel allows
if that is less. A script may take 4 MiB, and a dependency have 10,000 terms,
100 of them aftercorr. One user's waiting jobs may have 1,000,000 terms in all. An
update may set 10,000 elements apart from their array.

At most 4096 steps of a user, and 16384 in all, have started or wait within a job.
The queue holds 2,000,000 jobs, and 4 GiB of one user's scripts and environments;
see also *MaxWaitingJobsPerUser=* and *MaxArraySize=*.

At most 128 broadcasts of a user, and 256 in all, arrive at a node at once.

# SEE ALSO

[[ *corral-queue*(7)
:[ who starts when; arrays, dependencies and reruns
|  *corral-tasks*(7)
:  what a task inherits; output, signals, memory and MPI
|  *corral-gpus*(7)
:  whole GPUs and shares, their use, and idle ones
|  *corral-broadcast*(7)
:  what *corral bcast* keeps, and how it fails
|  *corral-record*(5)
:  the fields of a record
|  *corral-slurm-commands*(1)
:  sbatch, srun and the others, served by corral
|  *corral.conf*(5)
:  the settings
|  *corrald*(8)
:  the daemon, its units and its permissions
|  *corral-energyd*(8)
:  meters, and each job's share of energy
|  *corral-slurm*(7)
:  corral under a real Slurm
|  *org.corral.Node1*(5)
:  the D-Bus interface

The tutorial and the guides are in /usr/share/doc/corral/docs.
