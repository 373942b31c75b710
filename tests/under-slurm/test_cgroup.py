"""Two nodes with proctrack/cgroup, in virtual machines."""

import json

import pytest

from cluster.slurm.mix import check_a_mix
from cluster.slurm.site_checks import Endings, Energy
from cluster.slurm.slurm_site import PATIENCE, Site
from testbed.network import virtual_pair
from testbed.slurm import set_plugin

# The call by which pam_slurm_adopt hands an ssh login to a job's extern step.
ADOPT = """
import ctypes, glob, subprocess, sys
slurm = ctypes.CDLL(glob.glob("/usr/lib/*/slurm-wlm/libslurmfull.so")[0], ctypes.RTLD_GLOBAL)
slurm.slurm_conf_init(None)
sluid = [0, 0] if subprocess.check_output(["sinfo", "-V"]).split()[1] >= b"24.11" else []
step = (ctypes.c_uint32 * 6)(*sluid, int(sys.argv[1]), 0xfffffffe, 0xfffffffc)
version = ctypes.c_uint16()
stepd = slurm.stepd_connect(b"/var/lib/slurm/slurmd", b"n1", step, ctypes.byref(version))
sys.exit(stepd < 0 or slurm.stepd_add_extern_pid(stepd, version, int(sys.argv[2])))
"""


@pytest.fixture(scope="class")
def site(build, request):
    with virtual_pair(build) as nodes:
        yield Site(nodes, contain=request.cls.contain, cgroups=True)


class InSlurmsCgroups(Endings, Energy):
    def test_a_mix_of_300_jobs(self, site):
        check_a_mix(site, 300)

    def test_running_out_of_memory_ends_as_in_sacct(self, site):
        job = site.sbatch("hog 200", "--mem=64M")
        site.await_quiet()
        assert site.sacct("State,ExitCode", f"-X -j {job}") == [[job, "OUT_OF_MEMORY", "0:125"]]
        for each in map(site.record, (job, f"{job}.batch")):
            assert (each["state"], each["signal"]) == ("out-of-memory", 125)

    def test_keepers_catch_up_with_a_burst_that_did_not_wait_for_them(self, site):
        set_plugin(site.head, True, "timeout=1ms")
        try:
            array = site.sbatch("sleep 5", "--array=1-8 -w n1")
            site.await_quiet()
        finally:
            set_plugin(site.head, True, "timeout=100")
        states = [each["state"] for each in site.records(array) if each["slurm_step_id"] == "batch"]
        assert states == ["completed"] * 8


class TestWithoutContain(InSlurmsCgroups):
    contain = False


class TestWithContain(InSlurmsCgroups):
    contain = True

    @pytest.mark.parametrize("end", ["scancel", "crash"])
    def test_an_adopted_login_is_counted_and_ends_with_the_job(self, site, end):
        node = site.head
        job = site.sbatch("sleep 6000", "-w n1")
        site.await_start(job, "batch")
        site.alice("rm -f go done; mkfifo go done")
        node.sh("systemd-run --quiet --collect --unit=login --uid=alice -p 'WorkingDirectory=~' "
                "sh -c 'read _ <go; burn 1 500; echo >done; exec sleep 6001'")
        pid = node.sh("systemctl show --value -p MainPID login").strip()
        assert node.run(["python3", "-c", ADOPT, job, pid], timeout=PATIENCE).returncode == 0, \
            node.sh("journalctl --lines=20 --output=cat")
        site.alice("echo >go; read _ <done")
        status = json.loads(site.alice(f"corral status --json slurm:{job}.extern"))[0]
        assert int(pid) in status["pids"]
        if end == "crash":
            node.sh(f"kill -KILL $(cat /sys/fs/cgroup/system.slice/*slurmstepd.scope/job_{job}/"
                    "step_extern/slurm/cgroup.procs)")
            node.run(["corral", "wait", status["parts"][0]["id"]], timeout=PATIENCE)
        else:
            site.alice(f"scancel {job}")
            site.await_quiet()
        assert node.run(["pgrep", "-f", "^sleep 6001"]).stdout == ""
        step = site.record(f"{job}.extern")
        assert step["state"] == ("lost" if end == "crash" else "completed")
        assert step["cpu_user_usec"] + step["cpu_system_usec"] >= 500_000
        site.alice(f"scancel {job}")
