corral-energyd(8)

# NAME

corral-energyd - the energy service of corral

# SYNOPSIS

*corral-energyd.service*

# DESCRIPTION

corral-energyd reads the node's meters, and shares their energy out among jobs:
by CPU time, and for a GPU by who holds it. It serves *org.corral.Energy1*(5) on
the system bus, which *corral energy* shows. It takes no arguments; its settings
are the [Energy] section of *corral.conf*(5).

Jobs do not depend on it. While it is stopped, or no meter works, their energy is
null or has a gap. Its counters never go backwards, outlive a restart, and start
again at boot. A meter that hangs holds up only the meters of the same device.

```
$ corral energy --all
```

# METERS

The node's total comes from the first kind in this list that works. GPUs are added
to a kind that covers only the processors.

[[ *Kind*
:[ *Covers*
:[ *Reads*
|  cray
:  the node
:  pm_counters in sysfs
|  xcc
:  the node
:  a Lenovo BMC, through IPMI
|  ibmaem
:  the node
:  the ibmaem driver
|  dcmi
:  the node
:  the BMC's DCMI power reading
|  acpi
:  the node
:  the acpi_power_meter driver
|  sdr
:  the node
:  a BMC sensor; see *SDRSensor=*
|  grace-module
:  modules, with their GPUs
:  NVIDIA Grace's power meters
|  grace
:  processors
:  the same
|  rapl
:  processors
:  powercap zones
|  amd
:  processors
:  socket counters in hwmon
|  acpi-slow
:  the node
:  a power meter whose mean is over more than 30 s
|  nvidia
:  GPUs
:  libnvidia-ml.so.1, if it is installed
|  amdgpu
:  GPUs
:  the amdgpu driver

A build with *-Dipmi=disabled* lacks xcc, dcmi and sdr. They use /dev/ipmi0, and
xcc is tried only on Lenovo's and IBM's BMCs unless *Sources=* names it. xcc may leave
out a tray's GPUs: if it shows less than dcmi, put dcmi first. An MI300A's power
includes its CPU cores, so with rapl the total is the higher of the two.

When a meter has failed for three intervals, the next kind takes over. If there is
none, the time is a gap in each job's record.

Readings are published in whole watts and joules, and at most once a second,
because finer ones can leak other users' secrets.

# A JOB'S SHARE

In each interval, a job or step is charged the energy of the GPUs that it holds,
and a part of the rest of the node's. That part is its CPU time, divided by the
cores times the interval, or by the CPU time of all jobs if that is more. So a job
that keeps every core busy pays for the whole node. What no job is charged is _idle_.

Holders of one GPU split its energy: by the size of their shares, or by the number of
their MIG instances or partitions. A job of Slurm's that holds all of a
node's CPUs is charged all that no other job is.

This is a rule for sharing, not a measurement. A step that is shorter than the
interval is priced by what the node drew just before it. For a job that has the node
to itself, node_energy_joules is the measured figure.

Up to 16,384 jobs and steps are charged at once. A job has no energy if it began
before the service first ran, or if its keeper died. Anyone can see each running job's
ids, uid and energy, also in *corral metrics*.

# SIGNALS

*SIGHUP*
	Reads the configuration again. *systemctl reload corral-energyd* does the same,
	and fails if the configuration has a mistake.

# EXIT STATUS

78 if the configuration has a mistake at the start. systemd then does not restart
it.

# FILES

/run/corral-energy
	The counters, and the accounts of running jobs.

# SEE ALSO

*corral*(1), *corral.conf*(5), *org.corral.Energy1*(5), *corrald*(8)
