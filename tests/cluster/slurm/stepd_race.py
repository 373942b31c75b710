"""Tells Slurm 24.11's own race, which the cluster guide describes, from any other drain."""

import re
import warnings

LOG = "/run/slurmd.log"
SETTINGS = ["SlurmdDebug=debug2", f"SlurmdLogFile={LOG}"]


def explains(log):
    """Whether each step that Slurm gave up on had two watchdogs, and was in no plugin's call."""
    def lost_the_race(given_up):
        own = "\n".join(line for line in log[:given_up.start()].splitlines() if given_up[1] in line)
        return given_up[1].endswith(".extern]") and own.count("monitor will run") == 2 \
            and "signaling condition" in own and "spank_fini" not in own

    steps = list(re.finditer(r"(\[\d+\.\w+\]) error: .* STEPD TERMINATED", log))
    return bool(steps) and all(map(lost_the_race, steps))


def resume_or_fail(site, name, reason):
    """Only a site with SETTINGS has the evidence on which a node is resumed."""
    log = site.nodes[site.names.index(name)].run(["cat", LOG]).stdout
    assert reason == "Kill task failed" and explains(log), f"Slurm has taken {name} out: {reason}"
    warnings.warn(f"slurmstepd's race has drained {name}; resuming it")
    site.head.sh(f"scontrol update NodeName={name} State=RESUME")
