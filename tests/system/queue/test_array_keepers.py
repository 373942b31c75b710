"""An array's elements take turns in a few keepers, and are as separate as any jobs."""

import signal
from pathlib import Path

import pytest

from harness.node import (CPUS, await_state, batch, configure, corral, job_keeper, keeper_unit,
                          kill, main_pid, pids_named, poll, query, record, script, status)
from harness.users import finish, root, run, start

# Its keeper's pid, and its own cgroup.
NOTE = "echo $(ps -o ppid= $PPID) $(cat /proc/self/cgroup) >>notes"


def elements_of(array):
    record(array)
    return {each["array_index"]: each for each in query("acct", "-X", array)
            if each["array_index"] is not None}


def keepers_noted(folder):
    return [line.split()[0] for line in (folder / "notes").read_text().splitlines()]


def running_element(array, index):
    await_state(f"{array}_{index}", "running")
    poll(lambda: len(pids_named("stubborn")) == 2)
    return status(f"{array}_{index}")["id"]


def test_one_keeper_serves_them_and_each_has_its_own_slice_limits_and_figures(folder):
    burn = ("[ $SLURM_ARRAY_TASK_ID = 1 ] && prlimit --cpu=1 yes >/dev/null; "
            "exit $SLURM_ARRAY_TASK_ID")
    elements = elements_of(batch("-a", "1-5%1", cwd=folder, wrap=f"{NOTE}; {burn}"))
    assert len(set(keepers_noted(folder))) == 1
    for (index, each), line in zip(elements.items(), (folder / "notes").read_text().splitlines(),
                                   strict=True):
        assert f"/corral-{each['id']}.slice/corral-{each['id']}-0.scope/" in line
        assert each["exit_code"] == index
        assert (each["cpu_user_usec"] + each["cpu_system_usec"] > 200_000) == (index == 1)


def test_no_other_array_gets_that_keeper(folder):
    for _ in range(2):
        record(batch("-a", "1-2%1", cwd=folder, wrap=NOTE))
    first, second, third, fourth = keepers_noted(folder)
    assert first == second != third == fourth


def test_the_next_element_gets_it_though_systemd_has_yet_to_answer_for_the_last(folder):
    run("mkfifo", folder / "gate")
    array = batch("-a", "1-2%1", cwd=folder,
                  wrap=f"{NOTE}; [ $SLURM_ARRAY_TASK_ID = 2 ] || read line <gate")
    with open(folder / "gate", "w") as gate:
        job = status(f"{array}_1")["id"]
        kill(bus := main_pid("dbus"), signal.SIGSTOP)
        try:
            # Two, since one may find its scope ready.
            steps = [start("corral", "run", "--jobid", job, "--overlap", "true", user="root")
                     for _ in range(2)]
            poll(lambda: len(pids_named("corral-step")) >= 3)
            gate.close()
            poll(Path(f"/run/corral/keepers/{int(job) + 1}").is_symlink)
        finally:
            kill(bus, signal.SIGCONT)
    for step in steps:
        finish(step, None)
    record(array)
    first, second = keepers_noted(folder)
    assert first == second


def test_what_a_prolog_leaves_does_not_outlive_its_element(folder):
    configure(f"Prolog={script('prolog', 'setsid stubborn exit >/dev/null 2>&1')}")
    array = batch("-a", "1-3%1", cwd=folder, wrap=NOTE)
    assert [each["state"] for each in elements_of(array).values()] == ["completed"] * 3
    assert len(set(keepers_noted(folder))) == 3
    poll(lambda: not pids_named("stubborn"))


@pytest.mark.parametrize("end", [
    lambda job: kill(job_keeper(job)),
    lambda job: root("systemctl", "stop", keeper_unit(job)),
    lambda job: root("systemctl", "stop", f"corral-{job}.slice"),
], ids=["keeper-killed", "keeper-stopped", "slice-stopped"])
def test_such_an_end_takes_one_element_whole_and_runs_its_epilog(folder, end):
    configure(f"Epilog={script('epilog', f'echo $CORRAL_JOB_ID >>{folder}/epilogs')}")
    array = batch("--no-requeue", "-c", CPUS, "-a", "1-3",
                  wrap="[ $SLURM_ARRAY_TASK_ID != 2 ] || exec stubborn")
    end(running_element(array, 2))
    elements = elements_of(array)
    assert [each["state"] == "completed" for each in elements.values()] == [True, False, True]
    assert not pids_named("stubborn")
    assert (folder / "epilogs").read_text().split() == [each["id"] for each in elements.values()]


@pytest.mark.parametrize("disturb", [
    lambda: root("systemctl", "restart", "corrald"),
    lambda: kill(main_pid("corrald")),
], ids=["restart", "kill"])
def test_a_new_daemon_finds_the_element_in_a_used_keeper(disturb):
    array = batch("-a", "1-3%1", wrap="[ $SLURM_ARRAY_TASK_ID != 2 ] || exec stubborn")
    job = running_element(array, 2)
    keeper = job_keeper(job)
    disturb()
    assert status(job)["state"] == "running" and job_keeper(job) == keeper
    corral("cancel", job)
    assert [each["state"] for each in elements_of(array).values()] == [
        "completed", "cancelled", "completed"]
    poll(lambda: not Path(f"/proc/{keeper}").exists())


@pytest.mark.parametrize("victims", [["corral-keeper"], ["corrald", "corral-keeper"]], ids="+".join)
def test_a_keeper_that_is_killed_between_elements_leaves_no_socket(victims):
    array = batch("-a", "1-2%1", wrap="true")
    record(array)
    root("kill", "-KILL", *(pid for name in victims for pid in pids_named(name)), status=None)
    poll(lambda: not list(Path("/run/corral/keepers").glob(f"{array}-*")))
