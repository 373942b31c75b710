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

A build with *-Dipmi=disabled* lacks xcc, dcmi and sdr.

Readings are published in whole watts and joules, and at most once a second,
because finer ones can leak other users' secrets.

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
