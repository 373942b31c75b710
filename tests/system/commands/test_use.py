"""Slurm's commands on a terminal, and many at once."""

import re

from harness.node import folder  # noqa: F401
from harness.terminal import Terminal
from harness.users import finish, run, start


def test_a_shell_from_salloc_runs_steps_and_gives_the_job_back():
    with Terminal() as terminal:
        terminal.type("salloc -n 2 bash --norc --noediting\n")
        job = terminal.expect(r"Granted job allocation (\d+)")[1]
        assert terminal.ask("$SLURM_JOB_ID $(srun echo x | wc -l)") == f"{job} 2"
        terminal.type("exit\n")
        terminal.expect(f"Relinquishing job allocation {job}")
        assert terminal.ask("$SLURM_JOB_ID") == ""


def test_srun_gives_a_shell_a_terminal_on_which_ctrl_c_ends_only_its_command():
    with Terminal() as terminal:
        terminal.type("srun --pty env PS1=in: bash --norc --noediting\n")
        terminal.expect("in:(?! bash)")
        assert terminal.ask("$SLURM_PROCID $(stty size)") == "0 30 100"
        terminal.type("sh -c 'echo as\"\"leep; exec sleep 600'\n")
        terminal.expect("asleep")
        terminal.type("\x03")
        terminal.expect("in:")
        assert terminal.ask("$? $SLURM_PROCID") == "130 0"


def test_a_waiting_job_has_ended_by_the_time_that_scancel_returns():
    said = run("bash", "-c", """for n in {1..50}; do
        job=$(sbatch --parsable --hold --wrap true); scancel $job; sacct -X -n -P -j $job -o State
        job=$(sbatch --parsable --hold --wrap true); scancel $job; squeue -h --me; done""").stdout
    assert re.fullmatch(r"(CANCELLED by \d+\n){50}", said), said


def test_a_burst_of_submissions_and_queries_loses_no_job(folder):  # noqa: F811
    submissions = [start("sbatch", "--parsable", "-J", "burst", "-o", "%j", "--wrap",
                         f"srun echo {number}", cwd=folder) for number in range(40)]
    queries = [start(name) for name in ("squeue", "sacct", "sinfo") * 5]
    ids = [finish(each).stdout.strip() for each in submissions]
    assert [finish(each).stderr for each in queries] == [""] * len(queries)
    run("sbatch", "--wait", "-J", "burst", "-d", "singleton", "-o", "/dev/null", "--wrap", "true")
    assert [(folder / id).read_text() for id in ids] == [f"{number}\n" for number in range(40)]
    assert re.findall(r"\w+", run("squeue", "-h", "-t", "all", "-o", "%T", "-j", ",".join(ids))
                      .stdout) == ["COMPLETED"] * 40
