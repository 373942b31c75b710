org.corral.Energy1(5)

# NAME

org.corral.Energy1 - the D-Bus interface of corral-energyd

# DESCRIPTION

*corral-energyd*(8) owns the name org.corral.Energy1 on the system bus. Anyone may
read, and no call reaches a meter: every value is from the last round of readings,
in whole watts and joules. What was not measured is NaN, or an empty string.

```
$ busctl get-property org.corral.Energy1 /org/corral/Energy1 \\
    org.corral.Energy1.Manager IntervalUSec
t 5000000
```

# INTERFACES

## org.corral.Energy1.Manager

At /org/corral/Energy1, which is also an ObjectManager. PropertiesChanged is sent
after each round.

method *Describe*() -> (s _json_)
	What *corral energy --json* prints: the totals, the meters, the kinds that were
	not found and why, and the share of each running job and step.

method *Reload*()
	Reads the configuration again. A mistake gives org.corral.Error.InvalidArgument
	and changes nothing. Only for root.

property s *Source*
	The kinds of meter that give the node's total now.

property d *PowerWatts*
	The node's power.

property d *EnergyJoules*
	The node's energy since the service first ran in this boot. It never falls.

property d *JobJoules*++
property d *IdleJoules*
	The part of it that jobs were charged, and the rest.

property t *GapUSec*
	Time without a valid reading.

property t *IntervalUSec*
	The time between rounds.

## org.corral.Energy1.Meter

At /org/corral/Energy1/meter/_NAME_. PropertiesChanged is sent when the scope,
InTotal, the health or the error changes, and not for each reading.

property s *Source*
	Its kind.

property s *Scope*
	What it covers: node, processors, gpu, or detail for a meter that overlaps
	others and is never added.

property b *InTotal*
	Whether it is part of the node's total now.

property s *Health*
	starting, ok or failing.

property d *PowerWatts*++
property d *EnergyJoules*++
property t *GapUSec*
	As for the node.

property t *Errors*++
property s *LastError*
	How many readings failed, and why the last of them did.

# SEE ALSO

*corral-energyd*(8), *org.corral.Node1*(5), *busctl*(1)
