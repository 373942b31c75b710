"""What one user learns of another's jobs, and what becomes of markup in them."""

from harness.node import await_state, batch, corral, record
from harness.users import run

MARKUP = "<img src=x onerror=\"document.title='run'\"><b>bold</b>"


def secret_jobs(user):
    """One that runs, one that waits and one that has ended."""
    def submit(*flags, then):
        return batch("-J", f"secret-name-{user}", "--comment", f"secret-comment-{user}", "-A",
                     f"secret-account-{user}", "-o", f"secret-file-{user}-%j", "-t", "1h", *flags,
                     "--wrap", f"echo secret-output-{user}; {then}", user=user)
    jobs = submit(then="sleep 600"), submit("--begin=now+1hour", then=":"), submit(then=":")
    await_state(jobs[0], "running")
    record(jobs[2])
    return jobs


def secrets_of(owner, console):
    """Of all that has reached the browser, and not only of what it shows."""
    return {kind for kind in ("name", "comment", "account", "file", "output")
            if any(f"secret-{kind}-{owner}" in frame for frame in console.received)}


def test_neither_user_gets_the_others_names_commands_or_logs(alice, bob):
    jobs = {user: secret_jobs(user) for user in ("alice", "bob")}
    for console, other in ((alice, "bob"), (bob, "alice")):
        own, (running, waiting, ended) = jobs[console.user], jobs[other]
        for view in ("/", "/queue", "/use", "/use?by=account"):
            console.go(view)
        assert not console.has("Drain") and not console.has("Reserve")
        console.go("/queue?search=secret-name")
        assert [row["Job"] for row in console.rows("Jobs")] == list(own[:2])
        console.go("/queue?show=ended&search=secret-name")
        assert [row["Job"] for row in console.rows("Jobs")] == [own[2]]
        for job in (running, waiting):
            console.go(f"/job/{job}")
            assert "are private" in console.text() and other in console.text(".facts")
            assert console.text(".title button") == "" and console.text("#log") == ""
        console.go(f"/job/{ended}")
        assert "You may not see this job" in console.text()
        console.go(f"/job/{own[0]}")
        console.see(f"secret-output-{console.user}", "#log")
        assert len(secrets_of(console.user, console)) == 5
        assert secrets_of(other, console) == set()


def test_an_operator_sees_names_and_only_an_administrator_output(operator, administrator):
    running, waiting, _ = secret_jobs("bob")
    for console in (operator, administrator):
        console.go("/queue?search=secret-name")
        assert [row["Job"] for row in console.rows("Jobs")] == [running, waiting]
        console.click(running)
        console.see("secret-comment-bob", ".facts")
    administrator.see("secret-output-bob", "#log")
    assert "Only its owner and an administrator" in operator.text("[aria-label=Output]")


def test_an_administrator_reads_a_log_with_its_owners_rights(administrator):
    record(job := batch("-o", "moved.log", "--wrap", "true", user="bob"))
    run("sh", "-c", "umask 077; echo only-for-alice >/var/tmp/diary")
    run("ln", "-sf", "/var/tmp/diary", "moved.log", user="bob")
    administrator.go(f"/job/{job}")
    administrator.see("Permission denied", "#log")
    assert "only-for-alice" not in administrator.text()


def test_a_job_named_with_html_stays_text(administrator):
    job = batch("-J", MARKUP, "--comment", MARKUP, "-o", "markup.log", "-t", "6h", "--wrap",
                'echo "$SLURM_JOB_NAME"; sleep 600')
    await_state(job, "running")
    corral("node", "drain", MARKUP, user="root")
    for view, places in (("/", ["td.name", ".notice"]), ("/queue", ["td.name", ".timeline"]),
                         (f"/job/{job}", ["h2", ".facts", "#log"])):
        administrator.go(view)
        for place in places:
            administrator.see(MARKUP, place)
        assert administrator.get("[all('img, b').length, page.title]") == [0, "Jobs"]
