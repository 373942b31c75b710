"""The dashboard and the alert rules, in a real Prometheus that reads a real job's metrics."""

import http.server
import json
import re
import threading
import urllib.parse
import urllib.request
from pathlib import Path

import pytest

from harness.slurm import running_slurm, srun
from harness.users import finish, root, start
from system.energy.simulated import GPU_NODE, Node, await_report, steady

MONITORING = Path("/usr/share/corral/monitoring")
VARIABLES = {"$instance": ".*", "$slurm_job_id": ".*", "$__rate_interval": "1m", "$__range": "1m"}
GRES = Path("/etc/slurm/gres.conf")
PROMETHEUS = "127.0.0.1:19090"


class Exporter(http.server.BaseHTTPRequestHandler):
    """Does what node_exporter does with corral's file."""

    def do_GET(self):
        text = root("corral", "metrics", status=None) + "\n"
        self.send_response(200)
        self.send_header("Content-Type", "text/plain; version=0.0.4")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def ask(path, **arguments):
    url = f"http://{PROMETHEUS}/api/v1/{path}?{urllib.parse.urlencode(arguments)}"
    with urllib.request.urlopen(url) as reply:
        return json.load(reply)["data"]


@pytest.fixture(scope="module")
def scrapes(tmp_path_factory):
    """Call it to wait for that many more."""
    folder = tmp_path_factory.mktemp("prometheus")
    exporter = http.server.HTTPServer(("127.0.0.1", 0), Exporter)
    scraped = threading.Semaphore(0)
    exporter.shutdown_request = lambda request: (request.close(), scraped.release())
    threading.Thread(target=exporter.serve_forever).start()
    (folder / "config").write_text(json.dumps({
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [str(MONITORING / "alerts.yml")],
        "scrape_configs": [{"job_name": "node", "static_configs": [
            {"targets": [f"127.0.0.1:{exporter.server_port}"]}]}]}))
    server = start("prometheus", f"--config.file={folder}/config", f"--storage.tsdb.path={folder}",
                   f"--web.listen-address={PROMETHEUS}", user="root")

    def wait(count):
        while scraped.acquire(blocking=False):
            pass
        for _ in range(count):
            assert scraped.acquire(timeout=120)

    node = Node()
    try:
        node.nvidia()
        node.cray(steady(400))
        await_report(lambda latest: latest["source"])
        GRES.write_text(f"Name=gpu File={GPU_NODE}\n")
        with running_slurm(cgroups=False, settings=[
                "GresTypes=gpu", "NodeName=testbed CPUs=80 Gres=gpu:1 State=IDLE"]):
            client = srun("--gpus=1", stdin=-1, script="echo ready; read")
            wait.job = client.job
            yield wait
            finish(client, input="\n")
    finally:
        server.kill()
        finish(server, None)
        exporter.shutdown()
        GRES.unlink(missing_ok=True)
        node.clear()


def queries():
    return {(panel["title"], target["refId"]):
            re.sub(r"\$[a-z_]+", lambda name: VARIABLES[name[0]], target["expr"])
            for panel in json.loads((MONITORING / "dashboard.json").read_text())["panels"]
            for target in panel["targets"]}


def replay(folder, series, checks):
    """Has Prometheus's own tool evaluate (query, seconds, value or None) on scrapes 15 s apart."""
    (folder / "test").write_text(json.dumps({
        "rule_files": [str(MONITORING / "alerts.yml")], "evaluation_interval": "1m", "tests": [{
            "interval": "15s",
            "input_series": [{"series": name, "values": text} for name, text in series.items()],
            "promql_expr_test": [
                {"expr": f"round(sum({query}))", "eval_time": f"{seconds}s",
                 "exp_samples": [] if value is None else [{"labels": "{}", "value": value}]}
                for query, seconds, value in checks]}]}))
    root("promtool", "test", "rules", folder / "test")


def test_each_panel_has_data_and_knows_a_job_by_slurms_id(scrapes):
    scrapes(4)
    shown = {panel: ask("query", query=query)["result"] for panel, query in queries().items()}
    # A container may have no memory controller.
    assert [title for title, _ in shown if not shown[title, _] and "Memory" not in title] == []
    assert {each["metric"]["id"] for each in shown["Power of the jobs that draw most", "A"]} \
        == {f"slurm:{scrapes.job}"}


def test_the_rules_use_real_metrics_and_fire_when_a_step_goes_unguarded(scrapes):
    scrapes(2)
    (group,) = ask("rules")["groups"]
    assert {rule["health"] for rule in group["rules"]} == {"ok"}
    assert "CorralDown" not in {alert["labels"]["alertname"] for alert in ask("alerts")["alerts"]}
    root("systemctl", "mask", "--runtime", "--now", "corrald")
    try:
        root("srun", "true")
        scrapes(4)
        alerts = {alert["labels"]["alertname"]: alert["state"] for alert in ask("alerts")["alerts"]}
    finally:
        root("systemctl", "unmask", "--runtime", "corrald")
    assert (alerts["CorralStepsUnguarded"], alerts["CorralDown"]) == ("firing", "pending")
    scrapes(3)
    used = {name for rule in group["rules"] for name in re.findall(r"corral_\w+", rule["query"])}
    assert used - set(ask("label/__name__/values")) == set()
    assert "unguarded_steps" in ask("label/kind/values")


def test_a_constant_400_watts_shows_as_400_whenever_it_is_scraped(tmp_path):
    # The meter is read each 5 s, and the timer writes the file each 33 s.
    clock = [scrape * 15 // 33 * 33 // 5 * 5 for scrape in range(60)]
    query = queries()["Power, by who used it", "A"]
    series = {
        'corral_node_energy_clock_seconds_total{instance="n1"}': " ".join(map(str, clock)),
        **{f'corral_node_energy_joules_total{{instance="n1",share="{share}"}}':
           " ".join(str(watts * seconds) for seconds in clock)
           for share, watts in (("jobs", 300), ("idle", 100))}}
    replay(tmp_path, series, [(query, seconds, 400) for seconds in range(90, 841, 5)])


def test_an_idle_gpu_and_a_silent_node_raise_alerts_and_their_neighbours_do_not(tmp_path):
    def firing(name, node):
        return f'ALERTS{{alertname="{name}",alertstate="firing",instance="{node}"}}'

    replay(tmp_path, {
        'corral_up{instance="n1"}': "1x480", 'corral_up{instance="n2"}': "1x40 stale",
        'corral_job_gpu_busy_ratio{instance="n1"}': "0x480",
        'corral_job_gpu_busy_ratio{instance="n3"}': "0x80 0.9 " * 6,
        'corral_job_gpu_busy_ratio{instance="n4"}': "0x200 stale"},
        [(firing("CorralNodeSilent", "n1"), 7200, None),
         (firing("CorralNodeSilent", "n2"), 1500, 1),
         (firing("CorralGPUIdle", "n1"), 3000, None), (firing("CorralGPUIdle", "n1"), 3900, 1),
         (firing("CorralGPUIdle", "n3"), 7200, None), (firing("CorralGPUIdle", "n4"), 3900, None)])
