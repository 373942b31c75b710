"""--mail-type, through a real sendmail to a real mailbox."""

import fcntl
import mailbox
import re
from pathlib import Path

import pytest

from harness import journal
from harness.node import batch, configure, corral, query, record, script, until
from harness.users import root, run


def subjects(user="alice"):
    path = Path("/var/mail", user)
    return [re.sub(r"^corral | on testbed", "", " ".join(mail["Subject"].split()))
            for mail in (mailbox.mbox(path) if path.exists() else [])]


def await_mail(count, user="alice"):
    """The mail agent delivers in the background."""
    run("sh", "-c", f"tail -F -n +1 /var/mail/{user} 2>&- | "
        f"{{ grep -c -m {count} ^Subject: && pkill -P $$ tail; }}", user="root")
    until(lambda: not root("systemctl", "list-jobs", "--no-legend", "corral-mail-*"))
    return sorted(subjects(user))


@pytest.fixture(autouse=True)
def empty_mailboxes():
    root("sh", "-c", "for user in alice bob; do "
         "install -o $user -g mail -m 660 /dev/null /var/mail/$user; done")


def test_the_mail_at_the_end_is_the_report_and_comes_from_the_user():
    job = batch("--mail-type=BEGIN,END", "-J", "train", wrap="exit 3")
    assert await_mail(2) == [f"job {job} (train) began", f"job {job} (train) ended: failed"]
    (mail,) = [each for each in mailbox.mbox("/var/mail/alice") if "ended" in each["Subject"]]
    assert mail.get_payload().strip() == corral("report", job).stdout.strip()
    assert mail.get_from().startswith("alice@")


def test_only_the_events_asked_for_are_sent_and_to_whom_it_names():
    record(batch("--mail-type=FAIL", "--mail-user=bob", wrap="true"))
    late = batch("--mail-type=FAIL,TIME_LIMIT_50", "--mail-user=bob", "-t", "2s", wrap="sleep 60")
    assert await_mail(2, "bob") == [f"job {late} (wrap) ended: timeout",
                                    f"job {late} (wrap) has used 50% of its time limit"]
    assert subjects("alice") == []


def test_an_array_sends_one_mail_unless_each_element_is_asked_to():
    whole = batch("--mail-type=END", "--array=1-3", wrap="true")
    each = batch("--mail-type=END,ARRAY_TASKS", "--array=1-2", wrap="true")
    assert await_mail(3) == sorted(f"job {id} (wrap) ended: completed"
                                   for id in (whole, f"{each}_1", f"{each}_2"))


def test_a_dependency_that_can_never_be_met_is_reported():
    job = batch("--mail-type=ALL", f"--dependency=afterok:{batch(wrap='false')}", wrap="true")
    assert await_mail(1) == [f"job {job} (wrap) has a dependency that can never be met"]
    corral("cancel", job)
    assert f"job {job} (wrap) ended: cancelled" in await_mail(2)


def test_a_step_of_its_own_sends_mail_and_its_name_adds_no_header():
    corral("run", "--mail-type=END", "-J", "a\nBcc: bob", "true")
    assert len(await_mail(1)) == 1 and subjects("bob") == []
    assert mailbox.mbox("/var/mail/alice")[0]["Bcc"] is None


def test_without_a_mail_program_the_job_runs_and_is_told():
    configure("MailProgram=/nonexistent")
    assert "no mail is sent" in corral("run", "--mail-type=END", "true").stderr


def test_a_mail_program_that_fails_is_a_fault_until_one_works():
    configure(f"MailProgram={script('refuse', 'exit 75')}")
    job = batch("--mail-type=END", wrap="true")
    journal.await_entry("SYSLOG_IDENTIFIER=corrald", f"--grep=no mail was sent for job {job}")
    assert [fault["subject"] for fault in query("node")["faults"]] == ["mail"]
    configure()
    batch("--mail-type=END", wrap="true")
    await_mail(1)
    until(lambda: not query("node")["faults"])


def test_mail_that_waits_outlasts_the_daemon_and_no_unit_shows_its_address(folder):
    gate = folder / "gate"
    gate.touch(0o666)
    slow = script("slow", f'flock -s {gate} true; exec /usr/sbin/sendmail "$@"')
    configure(f"MailProgram={slow}")
    with open(gate) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        jobs = [batch("--mail-type=END", "--mail-user=bob", wrap="true") for _ in range(6)]
        corral("wait", *jobs)
        shown = until(lambda: run("systemctl", "show", "corral-mail-*", user="operator1").stdout)
        assert "bob" not in shown
        root("systemctl", "restart", "corrald")
    assert await_mail(6, "bob") == sorted(f"job {job} (wrap) ended: completed" for job in jobs)
