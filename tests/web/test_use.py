"""The totals of a period, from a history whose figures are known."""

import csv
import datetime
import io

import pytest

from web.past import add_to_history, past_job

# Ten days of 8 CPUs and 2 GPUs: 1920 CPU hours, and 480 GPU hours.
PERIOD = "/use?period=days&from=2020-03-01&to=2020-03-10"
FORMULA = '=HYPERLINK("x","<b>y</b>")'


def march(day):
    return int(datetime.datetime(2020, 3, day, 12).timestamp()) * 10**6


@pytest.fixture(scope="module", autouse=True)
def history(server):
    add_to_history([
        past_job("alice", march(2), 48, 8, busy=0.75, wait_hours=3, account="vision",
                 gpus=["nvidia0"], gpu_busy_percent=50, energy_joules=36e6),
        past_job("alice", march(5), 24, 4, busy=1, wait_hours=1, account=FORMULA),
        # Half of it lies beyond the period.
        past_job("bob", march(10), 24, 8, busy=0.5, wait_hours=0.5, account="bobs-grant"),
        past_job("bob", march(20), 24, 8)])


def table_in(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def test_anyone_gets_each_users_share_waits_waste_and_energy(bob):
    bob.go("/use")
    bob.set("First day", "2020-03-01")
    bob.wait("location.hash.includes('2020-03-01')")
    bob.see("2020-03-01", ".printed")
    bob.set("Last day", "2020-03-10")
    bob.see("2020-03-01 to 2020-03-10", ".printed")
    first, second = bob.rows("By user")
    assert first == {
        "User": "alice", "Jobs": "2", "CPU hours": "480", "Share of CPUs": "25%",
        "Unused CPU hours": "96", "GPU hours": "48", "Share of GPUs": "10%",
        "Unused GPU hours": "24", "Unused GiB hours": "–", "Mean wait": "2 h",
        "Longest wait": "3 h", "kWh": "10"}
    assert [second[key] for key in ("User", "CPU hours", "Mean wait")] == ["bob", "96", "30 min"]
    assert "30%" in bob.text("[data-key='CPUs held'] strong")
    assert bob.text("figure[data-key='CPUs held'] title").splitlines() == [
        "2 Mar, alice: 50%", "3 Mar, alice: 100%", "4 Mar, alice: 50%",
        "5 Mar, alice: 25%", "6 Mar, alice: 25%", "10 Mar, bob: 50%"]
    name, content = bob.download("Download CSV")
    assert name == "testbed-use-by-user-2020-03-01-2020-03-10.csv"
    assert [(row["user"], row["cpu_hours"], row["cpu_share"], row["mean_wait_hours"],
             row["energy_kwh"]) for row in table_in(content)] \
        == [("alice", "480", "0.25", "2", "10"), ("bob", "96", "0.05", "0.5", "")]


def test_accounts_are_private_and_stay_text_in_the_csv(alice, administrator):
    alice.go(PERIOD)
    alice.click("By account")
    alice.see_rows("By account", "Account", ["vision", FORMULA])
    assert not any("bobs-grant" in frame for frame in alice.received)
    assert [row["account"] for row in table_in(alice.download("Download CSV")[1])] \
        == ["vision", f"'{FORMULA}"]
    administrator.go(f"{PERIOD}&by=account")
    assert {row["Account"] for row in administrator.rows("By account")} \
        == {"vision", FORMULA, "bobs-grant"}


def test_on_paper_it_is_light_has_no_controls_and_fits(alice):
    alice.go(PERIOD)
    alice.emulate("print", "dark")
    alice.resize(700, 1000)
    alice.wait("all('html.dark').length && page.defaultView.innerWidth <= 700")
    assert "Use by user, 2020-03-01 to 2020-03-10" in alice.text()
    assert not alice.get("all('button, select, input, a').some(each => each.offsetParent)")
    assert alice.get("getComputedStyle(page.body).color") == "rgb(21, 21, 21)"
    assert alice.get("all('table')[0].getBoundingClientRect().right") <= 700
