"""The example rules, and the parts of the right to manage jobs."""

import shutil
from pathlib import Path

import pytest

from harness.node import batch, configure, corral, job_of, query, record, submit
from harness.sides import COMMANDS
from harness.users import root, run

EXAMPLES = Path("/usr/share/doc/corral/examples")
RULES = Path("/etc/polkit-1/rules.d")
PEOPLE = {"student": "students", "helper": "helpdesk", "visitor": "visitors", "lifter": "lifters",
          "manager": "managers"}
GRANTS = {"visitors": "enter-jobs", "lifters": "lift-limits", "managers": "manage-jobs"}


@pytest.fixture(scope="module", autouse=True)
def rules():
    for user, group in PEOPLE.items():
        root("sh", "-c", f"groupadd {group}; useradd --create-home --groups {group} {user}")
    for name in ("students", "helpdesk"):
        shutil.copy(EXAMPLES / f"10-corral-{name}.rules", RULES)
    (RULES / "10-corral-parts.rules").write_text("".join(
        f"""polkit.addRule(function (action, subject) {{
            if (action.id == "org.corral.{action}" && subject.isInGroup("{group}"))
                return polkit.Result.YES; }});""" for group, action in GRANTS.items()))
    root("systemctl", "restart", "polkit")
    yield
    root("sh", "-c", f"rm {RULES}/10-corral-*; systemctl restart polkit")


def refusal(user, *arguments):
    result = corral(*arguments, user=user, status=None)
    assert result.returncode == 0 or "you may not" in result.stderr, result.stderr
    return result.stderr


def test_students_get_two_cpus_for_an_hour():
    assert refusal("student", "run", "-n2", "-t", "1h", "true") == ""
    assert "a job of 3 CPUs for 1h" in refusal("student", "run", "-O", "-n3", "-t", "1h", "true")
    assert "1 CPU for 1h 1min" in refusal("student", "submit", "-t", "61", "--wrap", "true")
    assert "without a time limit" in refusal("student", "run", "true")
    assert refusal("alice", "run", "-O", "-n3", "true") == ""
    configure("DefaultTimeSec=30min")
    assert refusal("student", "run", "true") == ""


def test_a_student_cannot_update_a_job_past_the_rule():
    waiting = batch("--hold", "-O", "-t", "30", wrap="true", user="student")
    running = submit("-t", "30", "sleep", "600", user="student")
    for job in (waiting, running):
        assert refusal("student", "update", "-t", "60", job) == ""
        assert refusal("student", "update", "-t", "2h", job) and \
            refusal("student", "update", "-t", "0", job)
    assert refusal("student", "update", "-c", "3", waiting)
    assert refusal("lifter", "update", "-t", "2h", running) == ""
    assert refusal("student", "update", "-t", "90", running) == ""


@pytest.mark.parametrize("user, allowed", [
    ("bob", set()), ("helper", {"cancel"}), ("visitor", {"enter"}), ("lifter", {"lift"}),
    ("manager", {"enter", "lift", "rename", "suspend", "cancel"})])
def test_each_part_grants_only_itself_and_the_whole_grants_all(user, allowed):
    job = job_of(submit("-J", "secret", "sleep", "600", command="alloc"))
    deeds = {"enter": ["run", "--jobid", job, "true"], "lift": ["update", "-t", "9h", job],
             "rename": ["update", "-J", "new", job], "suspend": ["suspend", job],
             "drain": ["node", "drain", "why"], "read": ["status", job], "cancel": ["cancel", job]}
    assert {name for name, words in deeds.items() if not refusal(user, *words)} == allowed


def test_the_helpdesk_cancels_all_of_a_users_jobs():
    jobs = [batch("--hold", wrap="true") for _ in range(17)]
    corral("cancel", "-u", "alice", user="helper")
    assert record(jobs[0])["cancelled_by"] == "helper" and query("list") == []


def test_a_manager_cannot_make_a_job_write_elsewhere_in_its_owners_name():
    job = batch("--hold", wrap="true")
    update = [COMMANDS / "scontrol", "update", f"JobId={job}"]
    for setting in ("StdOut=/home/alice/.profile", "StdIn=x", "WorkDir=/tmp", "MailUser=me"):
        assert "only its owner" in run(*update, setting, user="manager", status=1).stderr
    run(*update, "Comment=seen", user="manager")
    root(*update, "WorkDir=/tmp")
    assert [query("status", job)[0][key] for key in ("comment", "cwd")] == ["seen", "/tmp"]
