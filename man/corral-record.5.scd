corral-record(5)

# NAME

corral-record - the fields of a job's or step's record

# DESCRIPTION

Each run of a job, a step or a sweep's command has one record, and an array has one
more. *corral acct --json* prints them. A figure that was not measured is null.
Times are in microseconds, and moments count from 1970.

A job has its first step's state, the sum of its steps' use, and their highest peak.

# WHOSE IT WAS

id, node, name, user, uid, cwd, output_files++
partition, account, qos, constraint, reservation, licenses, comment
	As it was submitted.

command, submit_line
	The first 16 KiB of the command, and of Slurm's command line as it was typed.
	Bytes that are not UTF-8 become U+FFFD.

job_kind
	*step*, *allocation* or *batch*.

asked
	A job's request: ntasks, cpus_per_task, least_cpus, gpus, memory_bytes,
	memory_per_cpu_bytes, memory_auto, gpu_memory_bytes, exclusive, requeue, input, output,
	error, mail_type, mail_user, notify, deadline_usec, least_time_usec and other_flags.

array_job_id, array_index
	For an element of an array.

array
	For an array: its indices, those that are waiting, failed or unstarted, and
	most_at_once.

tally
	For a sweep, or an array that has not ended: the total of its parts, and how many
	are completed, failed, running and suspended.

# WHAT IT HELD

ntasks, cpus, gpus
	cpus is a list like 0-3,8, and gpus has names of devices.

allocated_cpus
	What counts in CPU-hours, and against a user's cap.

cpu_confinement
	*cpuset*, *affinity* or *slurm*.

memory_limit_bytes, time_limit_usec
	The limits at its end.

memory_steps
	Under *--mem auto*, each limit that the job has had: time_usec and limit_bytes.

gpu_memory_limit_bytes, gpu_share, gpu_confinement
	For a share of a GPU: its size; its part of a card; and *watchdog*, or *none* if the driver
	never said what the job had.

memory_reserved_bytes
	Memory that was set aside for it, but could not be enforced.

imposed_limits
	What *systemctl set-property* put on it.

# HOW IT ENDED

state, reason, cancelled_by, first_failed_rank
	See HISTORY in *corral*(1).

preempted
	True if it was requeued or cancelled to make way for another job.

exit_code, signal
	One is null. The tasks' highest signal counts, or else their highest code.

restarts, attempts
	The job's earlier runs; how often a sweep's command was started.

submit_usec, start_usec, end_usec, elapsed_usec, suspended_usec
	start_usec is null if it never started.

given_back_usec
	How long it was frozen for other jobs; for a sweep, how long its slots were closed,
	as their mean. Totals do not count that time as held.

# WHAT IT USED

cpu_user_usec, cpu_system_usec, pids_peak, oom_kills
	Of all of its processes.

memory_peak_bytes
	The kernel's exact peak, with the page cache.

memory_anon_peak_bytes
	The peak without the page cache. Size a job by this. It is an estimate, from the
	exact peak and from samples at most 8 s apart.

max_task_rss_bytes
	The largest single process, like Slurm's MaxRSS.

io_read_bytes, io_write_bytes
	At local disks only, and without relayed output.

cpu_stall_usec, memory_stall_usec, io_stall_usec
	The time in which some task waited for that resource.

energy_joules, gpu_energy_joules, node_energy_joules
	Its share with its GPUs; its GPUs alone; the whole node meanwhile.

energy_source, energy_gap_usec
	The kinds of meter that were used, and the time without a reading.

gpu_busy_percent, gpu_memory_peak_bytes, gpu_memory_total_bytes, gpus_used
	The mean use of its GPUs; its highest sample of memory there; what those cards have;
	and on how many it was seen to compute.

tasks
	For each rank: exit_code, signal, cpus, CPU time, memory_peak_bytes and
	max_rss_bytes. Under Slurm, also elapsed_usec.

samples
	Under 64 points of millicpus, memory_bytes and milliwatts, each interval_usec long.
	With GPUs, also gpu_percent and gpu_memory_bytes, which are null while the driver
	does not answer.

# BEFORE IT ENDS

A waiting job also has waits_for, estimated_start_usec, begin_usec, dependency,
unmet_dependency, held, held_by_admin, nice, first, requested_cpus, requested_gpus and
requested_memory_bytes. A running sweep or array has time_to_go_usec, and a sweep
running_commands.

A running step has its samples so far when it is asked for alone, and not in a listing.

One that runs on GPUs has gpu_percent and gpu_memory_bytes as they are now, and in gpu_use the
gpu, percent and memory_bytes of each. An idle job has gpu_idle_usec.

# UNDER SLURM

A node's record covers only that node.

slurm_job_id, slurm_step_id, slurm_account, slurm_nodes, slurm_node_count
	As Slurm has them. The job id is the raw one.

slurm_array_job_id, slurm_array_task_id, slurm_het_job_id, slurm_het_job_offset++
slurm_member_count
	Its array or heterogeneous job, its place there, and that one's size.

slurm_state
	Like NODE_FAIL. It is null if slurmctld gave no answer for four minutes.

unmeasured
	Why the figures lack a part of the run.

findings
	failure, failed_step, failed_node and failed_rank; slowest_step, slowest_node,
	slowest_rank, slowest_usec and quickest_usec; worst_stall; and needed_millicpus and
	needed_memory_bytes, for the steps that ran together.

# SEE ALSO

*corral*(1), *corral-queue*(7), *corral-slurm*(7), *corral-energyd*(8)
