"""One answer for a job, and for the whole cluster, from a login node that has no ssh."""

import base64
import collections
import gzip
import json
import random
import re

import pytest

from cluster.slurm.site_checks import REQUEUE_ONCE
from cluster.slurm.slurm_site import INTERVAL, WATTS, Site, eventually
from testbed.network import Network
from testbed.slurm import set_plugin

# Slurm counts only the processes that are waited for.
WORK = "python3 -c 'sum(range(20_000_000))'"
PREEMPTION = ["PreemptType=preempt/partition_prio", "PreemptMode=CANCEL",
              "PartitionName=main Nodes=ALL Default=YES State=UP PriorityTier=2",
              "PartitionName=spare Nodes=ALL State=UP PriorityTier=1"]


@pytest.fixture(scope="module")
def network(build):
    with Network(build, ["n1", "n2", "login"]) as machines:
        yield machines


@pytest.fixture(scope="module")
def site(network):
    site = Site([network["n1"], network["n2"]], contain=False, settings=PREEMPTION)
    conf = site.head.sh("cat /etc/slurm/slurm.conf")
    (network["login"].root / "etc/slurm/slurm.conf").write_text(conf)
    network["login"].sh("systemctl start munge; rm -r ~alice/.ssh")
    site.login = network["login"]
    return site


@pytest.fixture(autouse=True)
def tidy(site):
    yield
    site.head.sh("scancel --user=alice")


def cluster(site, *flags, user="root"):
    result = site.login.run(["corral", "acct", "--cluster", "--json", *flags], user=user)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout), result.stderr


def joules_of_jobs(site):
    for node in site.nodes:
        node.sh("grep -q . <(corral energy --watch --json | tail -n +3)")
    return sum(json.loads(node.sh("corral energy --json"))["job_joules"] for node in site.nodes)


def test_the_cluster_agrees_with_sacct_and_the_meters_on_a_seeded_mix(site):
    site.await_quiet()
    before, chance = joules_of_jobs(site), random.Random(30)
    site.alice("sleep 1")
    since = site.alice("date +%FT%T")
    for _ in range(24):
        options, script = chance.choice([
            ("", WORK), ("-N2", f"srun {WORK}"), ("-N2", f"srun {WORK}; exit 3"),
            ("--array=1-3", WORK), ("", f"srun {WORK}; scancel $SLURM_JOB_ID; sleep 600"),
            ("--requeue", f"srun {WORK}; {REQUEUE_ONCE}")])
        site.sbatch(script, f"{options} -A {chance.choice(['bio', 'physics'])} "
                            f"-p {chance.choice(['main', 'spare'])}")
    site.await_quiet()
    span = f"-S {since} --duplicates"
    slurms = collections.Counter(
        (account, partition, state.split()[0]) for _, account, partition, state
        in site.sacct("Account,Partition,State", f"-X {span}") if state != "PENDING")

    def totals():
        rows, note = cluster(site, "-a", "-S", since, "--group-by=account,partition,state")
        return not any(row["jobs_without_summary"] for row in rows) and (rows, note)

    rows, note = eventually(totals)
    assert note == ""
    assert {(row["account"], row["partition"], row["state"]): row["jobs"] for row in rows} == slurms
    assert {"COMPLETED", "FAILED", "CANCELLED", "REQUEUED"} == {key[2] for key in slurms}
    assert sum(row["allocated_cpu_hours"] for row in rows) * 3600 == pytest.approx(
        sum(int(time) for _, time in site.sacct("CPUTimeRaw", f"-X {span}")))
    slurms_cpu = sum(60 * int(time[:2]) + float(time[3:])
                     for job, time in site.sacct("TotalCPU", span) if "." in job and "." in time)
    assert sum(row["used_cpu_hours"] for row in rows) * 3600 == pytest.approx(slurms_cpu, rel=0.1)
    assert sum(row["energy_kwh"] for row in rows) * 3.6e6 \
        == pytest.approx(joules_of_jobs(site) - before, rel=0.01)
    assert cluster(site, "-S", since, user="bob")[0] == []


def test_a_login_node_reports_and_refuses_jobs(site):
    job = site.sbatch("srun sh -c 'exit $((SLURM_PROCID == 3 ? 7 : 0))'", "-N2 --ntasks-per-node=2")
    site.summary(job)
    report = site.login.sh(f"corral report slurm:{job}", user="alice")
    assert "Slurm: FAILED, exit code 7:0" in report
    assert "Cause: rank 3 of step 0 on n2 exited with code 7" in report
    refusal = site.login.run(["corral", "run", "true"], user="alice")
    assert refusal.returncode == 125 and "except through Slurm" in refusal.stderr


def test_a_server_that_has_retired_its_own_slurm_is_no_login_node(site):
    site.login.sh("sed -i.kept 's/^SlurmctldHost=.*/SlurmctldHost=Login(::1)/' /etc/slurm/*m.conf")
    try:
        assert site.login.sh("corral run echo admitted", user="alice") == "admitted\n"
    finally:
        site.login.sh("mv /etc/slurm/slurm.conf{.kept,}")


def test_one_nodes_totals_say_that_they_are_one_nodes(site):
    assert "this node alone" in site.head.run(["corral", "acct", "--group-by=user"]).stderr


def test_the_timeline_runs_to_the_end_and_the_slow_node_is_named(site):
    job = site.sbatch("srun sh -c 'burn 1 1500; [ $SLURM_PROCID = 0 ] || sleep 5'", "-N2 -c4")
    summary = site.summary(job)
    assert re.search(r"Slowest: n2 with rank 1, where step 0 took \S+: [456]\S* longer", summary)
    assert "Next time: -c 1 -t 00:01:00" in summary
    merged = site.alice(f"corral report -w n1,n2 slurm:{job}")
    assert "Slowest: n2 with rank 1" in merged
    record = site.record(job)
    points = record["samples"]["millicpus"]
    assert len(points) >= record["elapsed_usec"] / 1e6 > 6
    assert sum(points) == pytest.approx(3000, rel=0.2) and sum(points[-3:]) < 100


def test_stalls_are_the_mean_of_the_nodes_with_the_worst_named(site):
    job = site.sbatch("for _ in 1 2 3; do srun --overlap burn 3 300 & done; wait", "-N2")
    summary = site.summary(job)
    record = site.record(job)
    stalls = {part["node"]: part["cpu_stall_usec"] for part in record["parts"]}
    assert all(0 < part["cpu_stall_usec"] <= 1.1 * part["elapsed_usec"] for part in record["parts"])
    assert record["cpu_stall_usec"] == sum(stalls.values()) // 2 \
        == json.loads(site.summary(job, "--json"))["cpu_stall_usec"]
    assert f"on the mean node; the worst was {max(stalls, key=stalls.get)}, with CPU" in summary


def test_every_run_of_a_requeued_job_is_shown_with_their_total(site):
    job = site.sbatch("burn 1 500; " + REQUEUE_ONCE, "--requeue")
    site.await_quiet()
    report = json.loads(site.summary(job, "--json"))
    assert [run["slurm_state"] for run in report["runs"]] == ["REQUEUED", "COMPLETED"]
    used = [run["cpu_user_usec"] + run["cpu_system_usec"] for run in report["runs"]]
    assert min(used) >= 500_000 and report["all_runs"]["cpu_user_usec"] \
        == sum(run["cpu_user_usec"] for run in report["runs"])
    assert re.search(r"Run 0: REQUEUED on n1: .*\n.*Run 1: COMPLETED.*\n *All runs: ",
                     site.summary(job))


def test_a_summary_that_comes_late_goes_to_its_own_run(site):
    site.alice("mkfifo late-gate")
    job = site.sbatch('[ "$SLURM_RESTART_COUNT" ] || { burn 1 500; read _ <late-gate; }; '
                      + REQUEUE_ONCE, "-w n1 --requeue")
    eventually(lambda: site.alice(f"sacct -XnP -j {job} -o Partition,State") == "main|RUNNING")
    drop_in = "/run/systemd/system/corral-slurm-summary@.service.d"
    site.head.sh(f"""mkdir {drop_in}; printf '%s\\n' [Service] \\
        'ExecStartPre=sh -c "while [ -e {drop_in} ]; do sleep 0.2; done"' >{drop_in}/wait.conf
        systemctl daemon-reload""")
    try:
        site.alice("echo >late-gate")
        eventually(lambda: site.alice(f"sacct -XDnP -j {job} -o State") == "REQUEUED\nPENDING")
    finally:
        site.head.sh(f"rm -r {drop_in}; systemctl daemon-reload")
    site.await_quiet()
    first, second = json.loads(site.summary(job, "--json"))["runs"]
    assert first["cpu_user_usec"] + first["cpu_system_usec"] >= 500_000 > second["cpu_user_usec"]


def test_preemption_and_a_nodes_failure_have_slurms_words(site):
    victim = site.sbatch("sleep 6000", "-p spare -w n1 --exclusive")
    site.await_start(victim, "batch")
    site.alice("srun -w n1 --exclusive true")
    assert "Slurm: PREEMPTED, exit code 0:0" in site.summary(victim)
    job = site.sbatch("sleep 6000", "-w n2 --no-requeue")
    site.await_start(job, "batch", site.nodes[1])
    running = site.login.run(["corral", "report", f"slurm:{job}"], user="alice")
    site.head.sh("scontrol update NodeName=n2 State=DOWN Reason=test")
    # With ReturnToService=2 the node is back once it registers, and Slurm then refuses a RESUME.
    site.nodes[1].sh("systemctl restart slurmd")
    eventually(lambda: "Slurm: NODE_FAIL, exit code" in
               site.login.run(["corral", "report", f"slurm:{job}"], user="alice").stdout)
    assert running.returncode == 125
    site.alice("srun -w n2 true")


def test_what_a_frozen_daemon_missed_is_null_or_partial(site):
    node = site.head
    set_plugin(node, True, "timeout=0.1")
    site.alice("mkfifo frozen-gate")
    node.sh("systemctl kill --signal=STOP corrald")
    try:
        over = site.alice("srun -w n1 sh -c 'burn 1 300 >/dev/null; echo $SLURM_JOB_ID'")
        late = site.sbatch("burn 1 300; echo >frozen-gate; read _ <frozen-gate", "-w n1")
        site.alice("read _ <frozen-gate")
    finally:
        node.sh("systemctl kill --signal=CONT corrald")
        set_plugin(node, True, "timeout=100")
    site.await_start(late, "batch")
    site.alice("echo >frozen-gate")
    assert "Figures: partial: a part of its run was not measured on 1 node" in site.summary(late)
    node.sh(f"corral wait $(corral acct -XnP -o JobIDRaw slurm:{over} || :) || :")
    record = json.loads(node.run(["corral", "report", "--json", f"slurm:{over}"]).stdout)
    assert (record["cpu_user_usec"], record["energy_joules"], record["partial"]) \
        == (None, None, True)


def test_a_job_that_began_before_the_plugin_is_partial(site):
    set_plugin(site.head, False)
    site.alice("mkfifo early-gate")
    try:
        job = site.sbatch("burn 1 300; echo >early-gate; read _ <early-gate; srun true",
                          "-w n1 -J early")
        site.alice("read _ <early-gate")
    finally:
        set_plugin(site.head, True, "timeout=100")
    site.alice("echo >early-gate")
    report = json.loads(site.summary(job, "--json"))
    assert report["partial"] and "-c" not in report["suggested_flags"]
    _, note = cluster(site, "-a", "--name=early")
    assert "of 1 job, 0 had no summary and 1 a partial one" in note


def test_a_site_can_charge_energy_by_the_cpus_that_a_job_holds(site):
    site.configure("[Slurm]", "Energy=held")
    try:
        jobs = {cpus: site.sbatch("sleep 5", f"-w {node} -c {cpus}")
                for cpus, node in ((79, "n1"), (20, "n2"), (60, "n2"))}
        site.await_quiet()
    finally:
        site.configure()
    for cpus, job in jobs.items():
        record = site.record(job)
        assert record["node_energy_joules"] > WATTS * (5 - INTERVAL)
        assert record["energy_joules"] == pytest.approx(record["node_energy_joules"] * cpus / 80,
                                                        rel=0.02)


def test_the_summary_shares_a_job_with_jobstats_whichever_comes_first(site):
    theirs = "JS1:" + base64.b64encode(gzip.compress(b'{"nodes": {}}')).decode()
    first = site.sbatch("true", "--hold")
    site.head.sh(f"scontrol update JobId={first} AdminComment={theirs}; scontrol release {first}")
    second = site.sbatch("true")
    site.summary(second)
    site.head.sh('mariadb slurm_acct_db -e "update testbed_job_table '
                 f"set admin_comment='{theirs}' where id_job={second}\"")
    for job in (first, second):
        assert "CPU: " in site.summary(job)
        assert site.alice(f"sacct -XnP -j {job} -o AdminComment") == theirs


def test_a_site_can_have_the_report_added_to_each_jobs_log(site):
    site.configure("[Slurm]", "ReportInOutput=yes")
    try:
        job = site.sbatch("echo last; srun burn 1 100 >/dev/null", "-N2 -o 'my $log'")
        log = eventually(lambda: "Next time" in (text := site.alice("cat 'my $log' || :")) and text)
    finally:
        site.configure()
    assert log.startswith(f"last\n\njob slurm:{job} (wrap) completed") and "Nodes: n[1-2]" in log


def test_each_job_of_a_long_span_counts_once_whatever_its_name(site):
    """They end on whole minutes, and so on the edges of the windows in which sacct is asked."""
    first, count = 1_700_000_400, 3000  # 2023-11-14 22:20, in UTC.
    site.head.sh(f"""mariadb slurm_acct_db -e "
        insert into testbed_job_table (id_job, id_assoc, id_wckey, id_user, id_group, het_job_id,
            het_job_offset, cpus_req, priority, state, account, \\`partition\\`, job_name, nodelist,
            nodes_alloc, time_submit, time_eligible, time_start, time_end, tres_alloc, id_resv,
            state_reason_prev)
        select 900000 + seq, 0, 0, 2001, 2001, 0, 4294967294, 2, 1, 3, 'old', 'main',
            'a|b\\nc|d', 'n1', 1, {first} - 7200, {first} - 7200, {first} + 600 * seq - 3600,
            {first} + 600 * seq, '1=2,4=1', 0, 0 from seq_1_to_{count}" """)
    rows, note = cluster(site, "-a", "-S2023-11-01", "-E2024-01-01", "--group-by=name,month")
    assert f"of {count} jobs, {count} had no summary" in note
    assert [(row["name"], row["month"]) for row in rows] \
        == [("a|b\nc|d", "2023-11"), ("a|b\nc|d", "2023-12")]
    assert sum(row["allocated_cpu_hours"] for row in rows) == pytest.approx(2 * count)
    assert {row["used_cpu_hours"] for row in rows} == {None}
    (hour,), _ = cluster(site, "-a", "-S2023-11-20T10:00", "-E2023-11-20T11:00",
                         "--group-by=account")
    assert hour["allocated_cpu_hours"] == pytest.approx(2 * 6)
