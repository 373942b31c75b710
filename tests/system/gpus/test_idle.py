"""Jobs that leave their GPU idle."""

import mailbox
import select

from harness.gpus import await_figures
from harness.node import (attached, await_state, batch, configure, corral, job_of, record, status,
                          submit)
from harness.users import PATIENCE, finish, root, run


def await_line(path, words):
    run("sh", "-c", f"tail -F -n +1 {path} 2>&- | {{ grep -m 1 '{words}' && pkill -P $$ tail; }}",
        user="root")


def idle_for(job, seconds):
    await_figures(job, lambda seen: (seen["gpu_idle_usec"] or 0) > seconds * 1e6)


def test_by_default_its_owner_is_warned_and_that_is_all(nvidia, folder):
    root("install", "-o", "alice", "-g", "mail", "-m", "660", "/dev/null", "/var/mail/alice")
    configure("IdleGPUSec=1s")
    job = batch("-O", "--gpus", "1", "-J", "notebook", "--wrap", "sleep 600", cwd=folder)
    waiter = submit("-O", "--gpus", "1", "true", user="bob")
    await_line(folder / f"slurm-{job}.out", f"corral: job {job} has not used nvidia0 for")
    await_line("/var/mail/alice", "^Subject:.*has left its GPUs idle")
    idle_for(job, 4)
    assert f"GPUs held but idle: nvidia0 (job {job} of alice, for " in corral("top").stdout
    assert (status(job)["state"], status(waiter)["state"]) == ("running", "pending")
    assert len(mailbox.mbox("/var/mail/alice")) == 1


def test_a_notebook_that_ran_once_loses_its_gpu_only_when_a_job_waits_for_it(card):
    configure("[User alice]", "IdleGPUSec=1s", "IdleGPUAction=requeue")
    notebook = attached("-O", "--gpu-mem", "4G", stdin=-1,
                        script=f"{card}; use 1000 80; echo ready; read; use 1000 0; sleep 600")
    job = job_of(notebook.step)
    await_figures(job, lambda seen: seen["gpu_percent"] == 80)
    notebook.stdin.write("\n")
    notebook.stdin.flush()
    assert select.select([notebook.stderr], [], [], PATIENCE)[0]
    assert "it is ended if another job waits for a GPU" in notebook.stderr.readline()
    idle_for(job, 3)
    corral("run", "-O", "--gpu-mem", "3G", "true", user="bob")
    assert status(job)["state"] == "running"
    corral("run", "-O", "--gpu-mem", "4G", "true", user="bob")
    finish(notebook, 143)
    ended = record(job)
    assert (ended["state"], ended["preempted"]) == ("cancelled", True)
    assert ended["reason"].startswith("its GPUs had been idle for")


def test_a_job_that_loads_data_is_left_alone_and_requeued_once_it_has_stopped(nvidia, folder):
    configure("IdleGPUSec=2s", "IdleGPUAction=requeue")
    job = batch("-O", "--gpus", "1", cwd=folder,
                wrap="until [ -e loaded ]; do :; done; sleep 600")
    await_state(job, "running")
    # Below this weight, a job that shares CPUs gets next to none of a busy machine.
    root("systemctl", "set-property", "--runtime", f"corral-{job}.slice", "CPUWeight=100")
    waiter = submit("-O", "--gpus", "1", "sleep", "600", user="bob")
    seen = await_figures(job, lambda seen: seen["elapsed_usec"] > 8e6)
    assert (seen["gpu_percent"], seen["gpu_idle_usec"], seen["restarts"]) == (0, None, 0)
    run("touch", folder / "loaded")
    await_state(waiter, "running")
    await_state(job, "pending")
    assert status(job)["restarts"] == 1
