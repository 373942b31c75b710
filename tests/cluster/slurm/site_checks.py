"""What must hold on any Site: its test class gives it as the fixture `site`."""

import collections
import json
import re

import pytest

from cluster.slurm.slurm_site import CORES, INTERVAL, WATTS, eventually

STATES = {"COMPLETED": "completed", "FAILED": "failed", "CANCELLED": "cancelled",
          "TIMEOUT": "timeout", "REQUEUED": "requeued", "OUT_OF_MEMORY": "out-of-memory"}
PATIENT = 'trap "exit 0" TERM; sleep 6000 & wait'
REQUEUE_ONCE = '[ "$SLURM_RESTART_COUNT" ] || { scontrol requeue $SLURM_JOB_ID; sleep 600; }'


def ending(record):
    return record["state"], f"{record['exit_code'] or 0}:{record['signal'] or 0}"


def comparable(state, code):
    """Some releases of sacct take 128 off an exit code of 128 or more."""
    exit_code, signal = map(int, code.split(":"))
    return state, exit_code % 128, signal


def assert_records_agree(site):
    """Each node's record of each run of each job has the state and the exit code of sacct's."""
    slurms = collections.defaultdict(list)
    for _, raw_id, state, code in site.sacct("JobIDRaw,State,ExitCode", "-X --duplicates"):
        if state != "PENDING":  # A loaded slurmdbd can keep such a row beside those of the runs.
            slurms[raw_id].append(comparable(STATES.get(state.split()[0], state), code))
    records = site.node_records()
    jobs = [each for each in records if "." not in each["id"]]
    odd = [(each["slurm_job_id"], each["node"], ending(each), slurms[each["slurm_job_id"]])
           for each in jobs
           if comparable(*ending(each)) != slurms[each["slurm_job_id"]][each["restarts"]]]
    assert not odd, f"{odd}\n" + site.head.sh(
        f"journalctl --output=cat --unit=slurmctld | grep -w JobId={odd[0][0]} || :")
    runs = [(each["slurm_job_id"], each["restarts"], each["node"]) for each in jobs]
    assert [(each["id"], each["slurm_step_id"], each["command"]) for each in records if runs.count(
        (each["slurm_job_id"], each["restarts"], each["node"])) > 1] == [], "doubled"
    ran = {row[1] for row in site.sacct("JobIDRaw,NodeList", "-X") if "None" not in row[2]}
    assert ran - {each["slurm_job_id"] for each in jobs} == set()
    assert [each["id"] for each in records if each["state"] == "lost"] == []
    site.assert_healthy()


class Endings:
    @pytest.fixture(scope="class")
    def jobs(self, site):
        """They run side by side, since Slurm looks at time limits only twice a minute."""
        first, everywhere = f"-w {site.names[0]}", f"-N{len(site.nodes)}"
        solver = site.sbatch("srun sleep 6000", f"{everywhere} -J solver -A lab")
        for node in site.nodes:
            site.await_start(solver, 0, node)
        jobs = {
            "while running": site.record(solver),
            "timeout": site.sbatch(PATIENT, f"{first} -t 1"),
            "requeue": site.sbatch(REQUEUE_ONCE + "; sleep 1", f"{first} --requeue"),
            "cancel": site.sbatch(PATIENT, first),
            "cancel steps": solver,
            "suspend": site.sbatch("sleep 6000", first),
            "failed step": site.sbatch("srun false; exit 0", f"{everywhere} -n4 -J second"),
            "side by side": site.sbatch("srun -n1 --exact sleep 1 & srun -n1 --exact sh -c "
                                        "'exit 3'; wait; exit 4", f"{first} -n2"),
            "signal": site.sbatch("kill -USR1 $$"),
            "high code": site.sbatch("exit 200"),
            "leftover": site.sbatch("srun stubborn exit"),
            "no output": site.sbatch("true", "-o /dev/null/out"),
            "array": site.sbatch("setsid -f sleep 47; sleep 1; [ $SLURM_ARRAY_TASK_ID != 4 ]",
                                 "--array=1-16")}
        jobs["het"] = site.alice("printf '#!/bin/sh\\nsrun --het-group=1 true' | "
                                 "sbatch --parsable -o /dev/null -n1 : -n2")
        jobs["salloc"] = site.alice("salloc -Q sh -c 'echo $SLURM_JOB_ID; srun true; exit 7' || :")
        site.await_start(jobs["timeout"], "batch")
        # In the virtual machine, its minute may be over by now.
        site.head.run(["scontrol", "update", f"JobId={jobs['timeout']}", "EndTime=now+2"])
        site.await_start(jobs["suspend"], "batch")
        site.head.sh(f"scontrol suspend {jobs['suspend']}; sleep 5; "
                     f"scontrol resume {jobs['suspend']}; sleep 3")
        site.await_start(jobs["cancel"], "batch")
        site.alice(f"scancel {jobs['cancel']} {jobs['cancel steps']} {jobs['suspend']}")
        site.await_quiet()
        return jobs

    def test_every_record_has_the_state_and_exit_code_of_sacct(self, site, jobs):
        assert_records_agree(site)
        assert {name: ending(site.record(jobs[name])) for name in
                ("timeout", "cancel", "failed step", "side by side", "signal", "salloc")} == {
            "timeout": ("timeout", "0:0"), "cancel": ("cancelled", "0:0"),
            "failed step": ("completed", "0:0"), "side by side": ("failed", "4:0"),
            "signal": ("failed", "0:10"), "salloc": ("failed", "7:0")}
        assert site.record(jobs["no output"])["state"] == "failed"
        assert ending(site.record(jobs["high code"])) == ("failed", "200:0")

    def test_a_job_has_its_steps_as_sacct_has(self, site, jobs):
        chosen = [jobs[name] for name in ("failed step", "side by side", "signal", "cancel steps")]
        assert {each["id"]: each["state"] for each in site.records(*chosen)} == {
            f"slurm:{id}": STATES[state.split()[0]]
            for id, state in site.sacct("State", f"-j {','.join(chosen)}")}
        job = site.record(jobs["failed step"])
        assert (job["name"], job["allocated_cpus"], job["partial"]) == ("second", 4, False)

    def test_a_running_job_has_slurms_name_account_and_cpus_on_each_node(self, site, jobs):
        assert [(part["state"], part["name"], part["slurm_account"], part["allocated_cpus"])
                for part in jobs["while running"]["parts"]] \
            == [("running", "solver", "lab", 1)] * len(site.nodes)

    def test_suspensions_are_no_run_time(self, site, jobs):
        job = site.record(jobs["suspend"])
        ((_, elapsed),) = site.sacct("ElapsedRaw", f"-X -j {jobs['suspend']}")
        assert 4e6 <= job["suspended_usec"] <= job["end_usec"] - job["start_usec"] - 2e6
        if not site.cgroups:  # The virtual machine takes many seconds to start and end a job.
            assert job["elapsed_usec"] / 1e6 == pytest.approx(int(elapsed), abs=3)

    def test_each_run_of_a_requeued_job_can_be_asked_for(self, site, jobs):
        label = f"slurm:{jobs['requeue']}"
        assert site.alice(f"corral acct -XnP -o restarts,State {label}").split() \
            == ["0|requeued", "1|completed"]
        assert [json.loads(site.alice(f"corral report --json {label}{run}"))["state"]
                for run in ("", "@0", "@1")] == ["completed", "requeued", "completed"]

    def test_an_array_has_its_elements_and_a_total(self, site, jobs):
        array = jobs["array"]
        total, *elements = [each for each in site.records(array) if not each["slurm_step_id"]]
        assert [each["id"] for each in elements] == [f"slurm:{array}_{n}" for n in range(1, 17)]
        assert (total["id"], total["state"], total["partial"]) == \
            (f"slurm:{array}", "failed", False)
        assert total["cpu_user_usec"] == sum(each["cpu_user_usec"] for each in elements)
        assert [site.record(f"{array}_{id}")["state"] for id in ("4", "4.batch", "5")] \
            == ["failed", "failed", "completed"]

    def test_the_components_of_a_heterogeneous_job_can_be_asked_for(self, site, jobs):
        assert [site.record(jobs["het"] + part)["allocated_cpus"] for part in ("+0", "+1", "")] \
            == [1, 2, 3]

    def test_a_whole_job_is_in_slurms_database_for_a_machine_without_corrald(self, site, jobs):
        job, array = jobs["failed step"], jobs["array"]
        eventually(lambda: all(text.startswith("corral1 ") for _, text in
                               site.sacct("AdminComment", f"-X -j {job},{array}")))
        for label in (job, array):
            whole = site.record(label)
            summary = json.loads(site.alice("DBUS_SYSTEM_BUS_ADDRESS=unix:path=/nonexistent "
                                            f"corral report --json slurm:{label}"))
            for field in ("id", "name", "state", "node", "allocated_cpus", "cpu_user_usec",
                          "max_task_rss_bytes", "partial"):
                assert summary[field] == whole[field], field
            assert summary["energy_joules"] == pytest.approx(whole["energy_joules"], abs=2)


class Energy:
    @pytest.fixture(autouse=True)
    def no_job_outlasts_its_test(self, site):
        yield
        site.head.sh("scancel --user=alice")

    def test_sacct_has_each_jobs_share_and_jobs_and_idle_add_up(self, site):
        def meter():
            return json.loads(site.head.sh("corral energy --json"))

        def await_reading():
            site.head.sh("grep -q . <(corral energy --watch --json | tail -n +3)")

        before, first = meter(), f"-w {site.names[0]}"
        busy = site.sbatch("srun burn 1 4000", first)
        idle = site.sbatch("srun sleep 4", first)
        site.await_quiet()
        await_reading()
        after = meter()
        records = {each["id"]: each for each in site.records(busy, idle)}
        for id, joules in site.sacct("ConsumedEnergyRaw", f"-j {busy},{idle}"):
            # Slurm takes the extern step's figure for the job's.
            ours = records["slurm:" + id.removesuffix(".extern")]["energy_joules"]
            assert int(joules) == pytest.approx(ours, abs=WATTS * INTERVAL), id
        ours = [records[f"slurm:{job}"]["energy_joules"] for job in (busy, idle)]
        assert int(site.sacct("ConsumedEnergyRaw", f"-X -j {busy}")[0][1]) > 4 * WATTS / CORES * 0.8
        assert ours[1] < ours[0] / 2
        jobs, unused, total = (after[field] - before[field]
                               for field in ("job_joules", "idle_joules", "energy_joules"))
        assert jobs == pytest.approx(sum(ours), abs=3) and jobs + unused == total
        seconds = (after["monotonic_usec"] - before["monotonic_usec"]) / 1e6
        assert total == pytest.approx(WATTS * seconds, abs=WATTS * INTERVAL)

    def test_a_job_that_holds_its_nodes_pays_for_all_of_them(self, site):
        site.alice("rm -f gate; mkfifo gate")
        count = len(site.nodes)
        job = site.sbatch("srun sleep 600 & read _ <gate; scancel $SLURM_JOB_ID.0; wait",
                          f"-N{count} --exclusive")
        site.await_start(job, 0)
        eventually(lambda: site.record(job)["elapsed_usec"] > 4e6)
        live = site.alice(f"sstat -a -nP --noconvert -o ConsumedEnergyRaw -j {job}").split()
        assert max(map(int, live)) > 2 * WATTS
        assert f"slurm:{job}.0 " in site.alice("corral energy")
        watts = re.search(rf'corral_job_power_watts{{.*slurm_job_id="{job}"}} (.*)',
                          site.head.sh("corral metrics"))
        assert watts and float(watts[1]) == pytest.approx(WATTS, rel=0.05)
        eventually(lambda: f"CurrentWatts={WATTS} " in
                   site.alice(f"scontrol show node {site.names[0]}"))
        site.alice("echo >gate")
        site.await_quiet()
        record = site.record(job)
        for part in record["parts"]:
            assert part["energy_joules"] == pytest.approx(part["node_energy_joules"], abs=1)
            assert part["energy_joules"] > 2 * WATTS
        rows = {id: int(joules) for id, joules in site.sacct("ConsumedEnergyRaw", f"-j {job}")}
        booked = rows[job] if site.contain else rows[f"{job}.batch"] + rows[f"{job}.0"]
        if not site.cgroups:  # The virtual machine takes many seconds to run the epilog.
            assert booked == pytest.approx(record["energy_joules"], abs=count * WATTS * INTERVAL)
        assert booked > count * 2 * WATTS
