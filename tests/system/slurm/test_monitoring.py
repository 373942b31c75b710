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
from system.energy.simulated import Node, await_report, steady

MONITORING = Path("/usr/share/corral/monitoring")
VARIABLES = {"$instance": ".*", "$slurm_job_id": ".*", "$__rate_interval": "1m", "$__range": "1m"}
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
        node.cray(steady(400))
        await_report(lambda latest: latest["source"])
        with running_slurm(cgroups=False):
            client = srun(stdin=-1, script="echo ready; read")
            wait.job = client.job
            yield wait
            finish(client, input="\n")
    finally:
        server.kill()
        finish(server, None)
        exporter.shutdown()
        node.clear()


def test_each_panel_has_data_and_knows_a_job_by_slurms_id(scrapes):
    scrapes(4)
    shown = {}
    for panel in json.loads((MONITORING / "dashboard.json").read_text())["panels"]:
        for target in panel["targets"]:
            query = re.sub(r"\$[a-z_]+", lambda name: VARIABLES[name[0]], target["expr"])
            shown[panel["title"], target["refId"]] = ask("query", query=query)["result"]
    # A container may have no memory controller.
    assert [title for title, _ in shown if not shown[title, _] and "Memory" not in title] == []
    assert {each["metric"]["id"] for each in shown["Power of the jobs that draw most", "A"]} \
        == {f"slurm:{scrapes.job}"}


def test_the_rules_use_real_metrics_and_fire_when_a_step_goes_unguarded(scrapes):
    scrapes(2)
    (group,) = ask("rules")["groups"]
    assert {rule["health"] for rule in group["rules"]} == {"ok"}
    used = {name for rule in group["rules"] for name in re.findall(r"corral_\w+", rule["query"])}
    assert used - set(ask("label/__name__/values")) == set()
    assert "CorralDown" not in {alert["labels"]["alertname"] for alert in ask("alerts")["alerts"]}
    root("systemctl", "mask", "--runtime", "--now", "corrald")
    try:
        root("srun", "true")
        scrapes(4)
        alerts = {alert["labels"]["alertname"]: alert["state"] for alert in ask("alerts")["alerts"]}
    finally:
        root("systemctl", "unmask", "--runtime", "corrald")
    assert (alerts["CorralStepsUnguarded"], alerts["CorralDown"]) == ("firing", "pending")
