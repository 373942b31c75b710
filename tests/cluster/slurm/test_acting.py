"""What corral tells Slurm, and what it must not, on two nodes with proctrack/linuxproc."""

import json

import pytest

from cluster.slurm.acting_checks import (Acting, answer_slurmctld, await_text, drain_reason,
                                         kill_stepd, leftovers, site_with_gpus, slurms_state)
from cluster.slurm.slurm_site import eventually
from testbed.network import Network
from testbed.slurm import set_plugin

HEALTH_CHECK = "/usr/libexec/corral/corral-health-check"


@pytest.fixture(scope="module")
def site(build):
    with Network(build, ["n1", "n2"]) as network:
        yield site_with_gpus(list(network.nodes.values()))


def await_empty_outbox(node):
    eventually(lambda: "corral_slurm_requests_waiting 0" in node.sh("corral metrics"))


def findings(node, user="root"):
    return {each["text"]: each["grade"]
            for each in json.loads(node.run(["corral", "doctor", "--json"], user=user).stdout)}


class TestActing(Acting):
    def test_a_site_can_leave_lost_steps_to_slurm(self, site):
        site.configure("[Slurm]", "EndLostSteps=no")
        job = site.sbatch("srun stubborn", "-N2 -o left.log")
        await_text(site, "left.log", "ready\nready")
        kill_stepd(site.nodes[1], job, 0)
        await_text(site, "left.log", "so corral killed the step's processes there")
        assert "cancelling" not in site.alice("cat left.log")
        await_empty_outbox(site.nodes[1])
        assert [bool(pids) for pids in leftovers(site, "stubborn")] == [True, False]

    def test_drain_and_undrain_reach_slurm_before_they_return(self, site):
        node = site.nodes[1]
        node.sh("corral node drain 'new fans; $(true)'")
        assert drain_reason(site, "n2") == "corral: new fans; $(true)"
        node.sh("corral node undrain")
        assert drain_reason(site, "n2") == ""

    def test_a_drain_of_someone_elses_is_neither_replaced_nor_lifted(self, site):
        site.head.sh("scontrol update NodeName=n2 State=DRAIN Reason='bad cable'")
        for order in (["drain", "fans"], ["undrain"]):
            result = site.nodes[1].run(["corral", "node", *order])
            assert result.returncode == 0 and "as someone else left it: bad cable" in result.stderr
            assert drain_reason(site, "n2") == "bad cable"

    def test_a_resumption_in_slurm_lifts_corrals_drain_at_the_next_job(self, site):
        node = site.nodes[1]
        node.sh("corral node drain fans")
        site.head.sh("scontrol update NodeName=n2 State=RESUME")
        answer_slurmctld(site, node, "n2")
        site.alice("srun -w n2 true")
        eventually(lambda: json.loads(node.sh("corral node --json"))["drain_reason"] is None)
        await_empty_outbox(node)
        assert drain_reason(site, "n2") == ""

    def test_a_lost_step_is_ended_once_a_slurmctld_that_hung_answers(self, site):
        node = site.nodes[1]
        job = site.sbatch("srun stubborn", "-N2 -o hung.log")
        await_text(site, "hung.log", "ready\nready")
        site.head.sh("systemctl kill --kill-whom=main --signal=STOP slurmctld")
        try:
            kill_stepd(node, job, 0)
            eventually(lambda: any("1 request for slurmctld" in text
                                   for text in findings(node, "alice")))
            assert leftovers(site, "stubborn")[1] == ""
        finally:
            site.head.sh("systemctl kill --signal=CONT slurmctld")
        eventually(lambda: slurms_state(site, job) == "FAILED")
        assert site.alice("cat hung.log").count("corral: the slurmstepd") == 1

    def test_a_drain_waits_for_a_slurmctld_that_is_down(self, site):
        node = site.nodes[1]
        eventually(lambda: not site.alice("squeue -h"))
        site.head.sh("systemctl stop slurmctld")
        assert "Slurm has yet to be told" in node.run(["corral", "node", "drain", "fans"]).stderr
        node.sh("systemctl restart corrald")
        site.head.sh("systemctl start slurmctld")
        eventually(lambda: drain_reason(site, "n2") == "corral: fans")

    def test_a_late_request_spares_the_next_run_of_its_job(self, site):
        job = site.sbatch("echo run $SLURM_RESTART_COUNT; sleep 6000",
                          "-w n1 --requeue -o again.log")
        site.await_start(job, "batch")
        eventually(lambda: site.record(job)["partition"])
        site.head.sh("systemctl stop corral-slurm-agent.path")
        try:
            kill_stepd(site.head, job, "batch")
            site.head.sh(f"scontrol requeue {job}")
            await_text(site, "again.log", "run 1")
            assert "corral_slurm_requests_waiting 1" in site.head.sh("corral metrics")
        finally:
            site.head.sh("systemctl start corral-slurm-agent.path")
        await_empty_outbox(site.head)
        assert slurms_state(site, job) == "RUNNING"

    def test_the_health_check_drains_for_missing_callbacks_and_resumes_only_its_own(self, site):
        node = site.nodes[1]
        callbacks = node.sh("echo /usr/lib/*/corral/spank-callbacks.so").strip()
        node.sh(HEALTH_CHECK + " >&2")
        node.sh(f"mv {callbacks} /root")
        try:
            job = site.alice("srun -w n2 printenv SLURM_JOB_ID")
            assert "spank-callbacks.so" in node.sh(
                f"journalctl -o cat CORRAL_SLURM_JOB_ID={job} "
                "MESSAGE_ID=5b7e2c94d8a14f63b0e9a6c3f1d7284e")
            assert "corral_slurm_steps_unguarded_total 1" in node.sh("corral metrics")
            for each in site.nodes:
                each.sh(f"printf '%s\\n' HealthCheckProgram={HEALTH_CHECK} HealthCheckInterval=2 "
                        ">>/etc/slurm/slurm.conf")
            site.head.sh("scontrol reconfigure")
            assert eventually(lambda: drain_reason(site, "n2")) \
                == f"corral: doctor: slurm: {callbacks} is missing, so no step is kept"
        finally:
            node.sh(f"mv /root/spank-callbacks.so {callbacks}")
        eventually(lambda: drain_reason(site, "n2") == "")
        for each in site.nodes:
            each.sh("sed -i /^HealthCheck/d /etc/slurm/slurm.conf")
        site.head.sh("scontrol reconfigure")
        node.sh(f"corral node drain fans; rm /run/corral/slurm/health; {HEALTH_CHECK}")
        await_empty_outbox(node)
        assert drain_reason(site, "n2") == "corral: fans"

    def test_a_slurmd_that_has_not_loaded_the_plugin_is_a_failure(self, site):
        node = site.nodes[1]
        set_plugin(node, False)
        node.sh("systemctl restart slurmd; rm /run/corral/slurm/epilog")
        site.alice("srun -w n2 sleep 1")
        set_plugin(node, True, "timeout=100")
        try:
            job = site.alice("srun -w n2 printenv SLURM_JOB_ID")
            eventually(lambda: "corral_slurm_epilogs_missed_total 1" in node.sh("corral metrics"))
            assert "slurmd has not loaded" in node.sh(f"journalctl CORRAL_SLURM_JOB_ID={job}")
            for user in ("root", "alice"):
                assert [grade for text, grade in findings(node, user).items()
                        if text.startswith("slurmd has not loaded")] == ["failure"]
        finally:
            node.sh("systemctl restart slurmd")
            site.alice("srun -w n2 true")
        assert "failure" not in [*findings(node).values(), *findings(node, "alice").values()]

    def test_a_missing_spank_plugin_costs_no_job_and_a_missing_energy_plugin_the_node(self, site):
        node = site.nodes[1]
        spank, energy = node.sh("echo /usr/lib/*/corral/spank-corral.so "
                                "/usr/lib/*/slurm-wlm/acct_gather_energy_corral.so").split()
        node.sh(f"mv {spank} /root/spank")
        try:
            assert site.alice("srun -w n2 echo unguarded") == "unguarded"
            node.sh(f"mv {energy} /root/energy")
            assert findings(node)["acct_gather_energy_corral.so cannot be loaded"] == "failure"
            assert site.head.run(["srun", "-w", "n2", "true"]).returncode != 0
            node.run(["systemctl", "restart", "slurmd"])
            eventually(lambda: node.sh("systemctl show -P ActiveState slurmd") == "failed\n")
        finally:
            node.sh(f"mv /root/spank {spank}; mv /root/energy {energy}; systemctl restart slurmd")

    def test_removing_corral_ends_its_own_jobs_and_leaves_slurms(self, site):
        node = site.head
        site.alice("mkfifo last-gate")
        job = site.sbatch("srun sh -c 'echo ready; read _ <last-gate'; echo after",
                          "-w n1 -o removal.log")
        await_text(site, "removal.log", "ready")
        own = node.sh("corral run -d -O -o none sleep 6000").strip()
        node.sh("/usr/libexec/corral/corral-stop-jobs; systemctl stop corrald corral-energyd; "
                "mv /usr/libexec/corral /usr/libexec/away")
        try:
            assert node.run(["pgrep", "-u", "root", "-f", "^sleep 6000"]).stdout == ""
            site.alice("echo >last-gate")
            eventually(lambda: slurms_state(site, job) == "COMPLETED")
        finally:
            node.sh("mv /usr/libexec/away /usr/libexec/corral; systemctl start corrald")
        assert site.alice("cat removal.log") == "ready\nafter"
        assert node.sh(f"corral acct -nP -o State {own}").strip() == "cancelled"
