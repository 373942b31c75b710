"""corral shell."""

from harness.node import await_state, batch, corral, job_of, status, submit
from harness.terminal import Terminal


def refusal(*arguments, **options):
    return corral("shell", *arguments, status=125, **options).stderr


def test_it_is_a_terminal_in_your_only_job_with_all_its_cpus_and_leaves_it_running():
    job = job_of(submit("-n", "2", "sleep", "600"))
    submit("-O", "sleep", "600", user="bob")
    batch("--hold", wrap="true")
    with Terminal() as terminal:
        terminal.type("corral shell; echo left with $?\n")
        await_state(job, "running")
        terminal.expect(r"alice@testbed")
        assert terminal.ask("$CORRAL_STEP_ID $(nproc) $(stty size)") == f"{job}.1 2 30 100"
        terminal.type("exit 3\n")
        terminal.expect("left with 3")
    assert status(job)["state"] == "running"


def test_an_element_is_named_as_usual():
    array = batch("--array", "1-2", wrap="sleep 600")
    for index in (1, 2):
        await_state(f"{array}_{index}", "running")
    assert corral("shell", f"{array}_2", input="echo $CORRAL_JOB_ID").stdout.strip() \
        == status(f"{array}_2")["id"]
    assert f"name one: {array}_1 (wrap), {array}_2 (wrap)" in refusal()
    assert "name one of its running elements" in refusal(array)


def test_only_a_running_job_of_your_own_will_do():
    job = job_of(submit("sleep", "600", user="bob"))
    assert "you have no running job" in refusal()
    for user in ("alice", "root"):
        assert "another user's" in refusal(job, user=user)
    assert "its state is pending" in refusal(batch("--hold", wrap="true"))
