corral-broadcast(7)

# NAME

corral-broadcast - where corral bcast puts a copy, and what the copy keeps

# DESTINATION

The first of these that applies decides where a copy goes:

[[ *-w* or *--hostfile*
:[ those nodes
|  *-j* with a job of corral's
:  this node
|  *-j* with a job of Slurm's
:  that job's nodes
|  SLURM_JOB_NODELIST, without *--local*
:  those nodes
|  none of these
:  this node

A relative _DEST_ is under the sender's working directory, on every node. For a job
of corral's it is under the job's scratch folder, and is deleted with that.

_DEST_ should be on each node's own disk, with room for the old copy and the new one
together. It may not be a symbolic link, be inside the source, or hold the source.

# WHAT A COPY KEEPS

It keeps content, holes, names, permissions, symbolic links, and hard links within
the tree. It belongs to the receiving user. It loses extended attributes, ACLs, and
a file's setuid, setgid and sticky bits.

The transfer fails if the source holds a device, a socket or a pipe, or if a file
changes while it is read. A tree is not a snapshot: each file is as it was when its
turn came.

*--update* compares content, never sizes or times, in chunks of 256 KiB. A renamed
file is sent again, and so is the rest of a file after an insertion.

# FAILURES

Each node builds its copy beside _DEST_, under a name that starts with .corral-, and
renames it when the last checksum holds. If anything fails, the node keeps what it
had. On NFS, _DEST_ is missing for a moment while a tree is replaced.

A node that fails does not stop the others. The sender lists the failed nodes by
cause, and exits with 125. A node that was given up as stalled may still finish.

After a power loss, a recent copy can be incomplete, unless you gave *--sync*. The
next broadcast to that folder removes any half-built copy.

The checksums catch accidents, not forgery. Secrecy and trust come from ssh or srun.

# LIMITS

A tree may be 200 folders deep. An update may have 134 million chunks. The receiver
is outside the job's limits and accounting. *--send-libs* does not find what a
program loads with *dlopen*(3).

# SEE ALSO

*corral*(1)
