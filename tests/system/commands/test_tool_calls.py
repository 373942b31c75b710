"""The calls of tools that are not installed here, read the way each tool reads them."""

import datetime
import json
import re
import socket
import uuid

import pytest

from harness.node import folder  # noqa: F401
from harness.sides import SIDE, until
from harness.users import run


@pytest.fixture
def sh(folder):  # noqa: F811
    """Runs a line in alice's folder. Tools read both streams as one, or take stderr for a fault."""
    def call(line, **options):
        result = run("bash", "-c", line, cwd=folder, **options)
        assert result.stderr == ""
        return result.stdout

    call("mkfifo ready go")
    return call


class TestNextflow:
    HEADER = ("#!/bin/bash\n#SBATCH -J nf-align_(1)\n#SBATCH -o .command.log\n"
              "#SBATCH --no-requeue\n#SBATCH --signal B:USR2@30\n")

    def submit(self, sh, body, command="sbatch .command.run"):
        sh("cat >.command.run", input=self.HEADER + body)
        return re.fullmatch(r"Submitted batch job (\d+)\n", sh(command))[1]

    def states(self, sh, more=""):
        lines = sh(f"squeue --noheader -o '%i %t' -t all {more} -u alice").splitlines()
        return dict(line.split(" ") for line in lines)

    def test_sees_each_state_of_its_tasks(self, sh):
        running = self.submit(sh, "#SBATCH -c 2\n#SBATCH -t 01:00:00\n#SBATCH --mem 100M\n"
                                  "#SBATCH -p main\n#SBATCH -A lab\necho >ready; read <go\n")
        sh("read <ready")
        failing = self.submit(sh, "#SBATCH --mem-per-cpu 100M\nexit 1\n", "sbatch <.command.run")
        unwanted = self.submit(sh, "true\n")
        assert self.states(sh).items() >= {running: "R", failing: "PD", unwanted: "PD"}.items()
        sh(f"scancel {unwanted}; echo >go")
        until(lambda: self.states(sh, "-p main").items()
              >= {running: "CD", failing: "F", unwanted: "CA"}.items())

    def test_its_wrapper_hears_of_a_cancel(self, sh):
        job = self.submit(sh, "trap 'echo 143 >.exitcode; exit' TERM INT USR2\n"
                              "sleep 600 & echo >ready; wait; wait\n")
        sh(f"read <ready; scancel {job}")
        until(lambda: self.states(sh)[job] == "CA")
        assert sh("cat .exitcode") == "143\n"

    def test_follows_the_elements_of_an_array(self, sh):
        job = self.submit(sh, "#SBATCH --array 0-2\ntouch task-$SLURM_ARRAY_TASK_ID\n")
        until(lambda: [self.states(sh).get(f"{job}_{index}") for index in range(3)] == ["CD"] * 3)
        assert sh("echo task-*") == "task-0 task-1 task-2\n"


class TestSnakemakePlugin:
    def submit(self, sh, name, rest, script=""):
        output = sh(f"echo '{script}' | sbatch --parsable --job-name {name} "
                    "--output $PWD/%j.log --export=ALL --comment rule_map_wildcards_A -p main "
                    f"--ntasks=1 --cpus-per-task=1 -D $PWD {rest}")
        return re.fullmatch(r"(\d+)(;\w+)?\n", output)[1]

    def accounted(self, sh, name):
        since = datetime.datetime.now() - datetime.timedelta(days=2)
        rows = sh("sacct -X --parsable2 --clusters all --noheader --format=JobIdRaw,State "
                  f"--starttime {since:%Y-%m-%dT%H:00} --endtime now --name {name}")
        return dict(row.split()[0].split("|") for row in rows.splitlines())

    def test_follows_its_jobs_by_their_name(self, sh):
        name = uuid.uuid4()
        self.submit(sh, "another", "--wrap=true")
        good = self.submit(sh, name, "--qos=normal --requeue -t 5 --mem 100 "
                                     "--wrap='srun -n1 --cpu-bind=q true'")
        bad = self.submit(sh, name, "/dev/stdin", "#!/bin/sh\nsrun -n1 --cpu-bind=q false\n")
        unwanted = self.submit(sh, name, "--wrap='echo >ready; exec sleep 600'")
        sh(f"read <ready; scancel {unwanted} --clusters=all")
        states = {good: "COMPLETED", bad: "FAILED", unwanted: "CANCELLED"}
        until(lambda: self.accounted(sh, name) == states)
        rows = sh(f"squeue --format='%i|%T' --states=all --noheader --name {name}").splitlines()
        assert dict(row.split("|") for row in rows) == states
        assert sh(f"sacct -j {bad}.0 --format=Reason --noheader").strip() == ""

    def test_reads_the_variables_of_arrays_and_gpus(self, sh):
        name = uuid.uuid4()
        self.submit(sh, name, "--array=3-4 --gpus=2 --wrap='echo $SLURM_GPUS "
                              "$SLURM_ARRAY_TASK_MIN $SLURM_ARRAY_TASK_ID'")
        until(lambda: list(self.accounted(sh, name).values()) == ["COMPLETED"] * 2)
        logs = [sh(f"cat {job}.log") for job in self.accounted(sh, name)]
        assert sorted(logs) == ["2 3 3\n", "2 3 4\n"]

    def test_finds_the_default_partition_and_the_limits(self, sh):
        assert [name for name in sh("sinfo -o %P").split() if "*" in name] == ["main*"]
        configuration = sh("scontrol show config")
        assert int(re.search(r"MinJobAge\s*=\s*(\d+)", configuration)[1]) == 300
        assert int(re.search(r"MaxArraySize\s*=\s*(\d+)", configuration)[1]) > 1000

    def test_reports_on_efficiency(self, sh):
        name = uuid.uuid4()
        job = self.submit(sh, name, "--mem 200 --wrap='srun -n1 --cpu-bind=q true'")
        until(lambda: self.accounted(sh, name) == {job: "COMPLETED"})
        rows = sh(f"sacct --name={name} --parsable2 --noheader --format=JobID,JobName,Comment,"
                  "Elapsed,TotalCPU,NNodes,NCPUS,MaxRSS,ReqMem").splitlines()
        times = r"\d\d:\d\d:\d\d\|\d\d:\d\d[.:]\d+"
        step = rf"\|\|{times}\|1\|1\|([\d.]+[KM]?)?\|"
        patterns = (rf"{job}\|{name}\|rule_map_wildcards_A\|{times}\|1\|1\|\|200M",
                    rf"{job}\.batch\|batch{step}", rf"{job}\.0\|true{step}")
        for row, pattern in zip(rows, patterns, strict=True):
            assert re.fullmatch(pattern, row)


class TestLightning:
    def output(self, sh, flags, body):
        sh(f"sbatch --quiet --wait -o out {flags}", input=f"#!/bin/bash\n{body}\n")
        return sh("cat out")

    def test_stays_off_unless_tasks_were_asked_for(self, sh):
        assert self.output(sh, "-c 2 --gres=gpu:2", "echo ${SLURM_NTASKS-unset}") == "unset\n"

    def test_each_rank_finds_its_place_and_the_first_node(self, sh):
        names = "PROCID LOCALID NODEID NTASKS NTASKS_PER_NODE NNODES NODELIST JOB_ID JOB_NAME"
        show = " ".join(f"$SLURM_{name}" for name in names.split())
        lines = self.output(sh, "-J train --nodes=1 --ntasks-per-node=2 --gres=gpu:2",
                            f"srun sh -c 'echo {show}'").splitlines()
        assert len(lines) == 2
        for rank, line in enumerate(sorted(lines)):
            *numbers, host, job, name = line.split()
            assert list(map(int, numbers)) == [rank, rank, 0, 2, 2, 1]
            assert socket.gethostbyname(host) and job.isdigit() and name == "train"

    @pytest.mark.parametrize("flags, id", [
        ("", "$SLURM_JOB_ID"), ("--array=3", "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID")])
    def test_requeues_itself_on_a_signal(self, sh, flags, id):
        sh("cat >train", input=f"""test -e checkpoint && exec echo resumed $SLURM_RESTART_COUNT
            trap 'touch checkpoint; scontrol requeue {id}' USR1
            exec 3<>go; echo >ready; while :; do read -t 0.1 <&3; done""")
        job = sh(f"sbatch --parsable -o out {flags} --signal=SIGUSR1@90 -t 60 "
                 "--wrap 'srun bash train'").strip()
        sh(f"read <ready; scancel --signal=USR1 {job}")
        sh(f"hurry {job}")
        until(lambda: sh(f"squeue -h -t all -j {job} -o %T") == "COMPLETED\n")
        # corral keeps what the first run wrote.
        assert sh("tail -n 1 out" if SIDE == "corral" else "cat out") == "resumed 1\n"

    def test_the_example_for_torchrun_finds_its_head_node(self, sh):
        assert self.output(sh, "--ntasks=1 --nodes=1 --gpus-per-task=2 --cpus-per-task=2", """
            nodes=($(scontrol show hostnames $SLURM_JOB_NODELIST))
            srun --nodes=1 --ntasks=1 -w "${nodes[0]}" hostname --ip-address
            srun printenv CUDA_VISIBLE_DEVICES""") == "127.0.0.2\n0,1\n"


class TestReportseff:
    COLUMNS = ("AdminComment AllocCPUS Elapsed JobID JobIDRaw MaxRSS NNodes NTasks REQMEM State "
               "Timelimit TotalCPU").split()

    def rows(self, sh, selection):
        text = sh(f"sacct --parsable -n --delimiter='^|^' --format={','.join(self.COLUMNS)} "
                  + selection)
        *lines, rest = text.split("^|^\n")
        assert rest == ""
        rows = [dict(zip(self.COLUMNS, line.split("^|^"), strict=True)) for line in lines]
        return {row["JobID"]: row for row in rows}

    def test_its_columns_are_offered(self, sh):
        assert {*map(str.lower, self.COLUMNS)} <= {*sh("sacct --helpformat").lower().split()}

    def test_reads_a_job_and_its_steps(self, sh):
        sh("cat >spin", input="import time\nwhile time.process_time() < 0.3: pass")
        job = sh("sbatch --parsable -n 2 -t 20 --mem=1G --wrap 'srun python3 spin'").strip()
        # While Slurm's accounts lag, the job's row has a state but no limit.
        until(lambda: [(row["State"], row["Timelimit"] != "")
                       for row in self.rows(sh, f"--jobs={job}").values()]
              == [("COMPLETED", True), ("COMPLETED", False), ("COMPLETED", False)])
        rows = self.rows(sh, f"--jobs={job}")
        assert rows[job].items() >= {"AllocCPUS": "2", "JobIDRaw": job, "NNodes": "1", "MaxRSS": "",
                                     "REQMEM": "1G", "Timelimit": "00:20:00", "NTasks": ""}.items()
        assert (rows[f"{job}.batch"]["NTasks"], rows[f"{job}.0"]["NTasks"]) == ("1", "2")
        assert re.fullmatch(r"00:00:\d\d", rows[job]["Elapsed"])
        assert float(re.fullmatch(r"00:(\d\d\.\d{3})", rows[job]["TotalCPU"])[1]) >= 0.5
        assert re.fullmatch(r"([\d.]+[KMG]?)?", rows[f"{job}.0"]["MaxRSS"])
        week = f"--starttime={datetime.date.today() - datetime.timedelta(days=7):%m%d%y}"
        for users in ("--user=alice", "--allusers"):
            assert self.rows(sh, f"{users} {week}")[job] == rows[job]

    def test_reads_the_time_limit_of_each_partition(self, sh):
        assert re.findall(r"(?:PartitionName|MaxTime)=(\S+)", sh("scontrol show partition")) \
            == ["main", "UNLIMITED"]


class TestOpenOnDemand:
    FIELDS = ("a A b B c C d D e E f F g G h H i I j J k K l L m M n N o O q P Q r S t T u U v V w "
              "W x X y Y z Z").split()

    def jobs(self, sh, more=""):
        """It parts rows by one control character, and fields by another."""
        layout = "\x1e" + "\x1f".join(f"%{letter}" for letter in self.FIELDS)
        listing = sh(f"squeue --all --states=all --noconvert -o '{layout}' {more}")
        _, titles, *rows = listing.split("\x1e")
        assert titles.startswith("ACCOUNT\x1fJOBID\x1fTRES_PER_NODE\x1f")
        jobs = [dict(zip(self.FIELDS, row.rstrip("\n").split("\x1f"), strict=True)) for row in rows]
        return {job["i"]: job for job in jobs}

    def test_submits_lists_holds_and_cancels(self, sh, folder):  # noqa: F811
        job = sh(f"sbatch -H -D {folder} --mail-user alice@example.org --mail-type BEGIN "
                 f"-J sys/dashboard/sys/jupyter -i /dev/null -o {folder}/output.log "
                 "--begin 2020-01-01T10:00:00 -A lab --mem 1048576K -t 01:00:00 --export NONE "
                 "--parsable", input="#!/bin/bash\necho $HOME; echo >ready; read <go\n",
                 env={"SBATCH_EXPORT": "NONE"}).strip()
        shown = self.jobs(sh)[job]
        assert [shown[letter] for letter in "ajlmrtuZ"] == [
            "lab", "sys/dashboard/sys/jupyter", "1:00:00", "1024M", "JobHeldUser", "PD", "alice",
            str(folder)]
        sh(f"scontrol hold {job}; scontrol release {job}; read <ready")
        shown = self.jobs(sh, f"-j {job}")[job]
        assert [shown[letter] for letter in "tNBC"] == ["R", "testbed", "testbed", "1"]
        sh(f"scancel {job}")
        until(lambda: self.jobs(sh)[job]["t"] == "CA")
        assert "/home/alice" in sh("cat output.log").splitlines()


@pytest.mark.skipif(SIDE == "slurm", reason="the testbed's Slurm, 22.05, has an earlier schema")
class TestTorchX:
    def test_lists_what_runs_and_what_has_ended(self, sh, folder):  # noqa: F811
        sh("cat >app.sh", input="#!/bin/sh\necho >ready; read x <go; exit 3\n")
        job = int(sh("sbatch --parsable -J trainer-0 --mem 100 app.sh && read <ready"))
        waiting = int(sh("sbatch --parsable --hold --wrap true"))
        (shown,) = json.loads(sh(f"squeue --json -j {job}"))["jobs"]
        assert [shown[key] for key in ("job_id", "name", "job_state", "command", "nodes",
                                       "current_working_directory")] == [
            job, "trainer-0", ["RUNNING"], f"{folder}/app.sh", "testbed", str(folder)]
        (place,) = shown["job_resources"]["nodes"]["allocation"]
        assert (place["name"], place["cpus"]["count"], place["memory"]["allocated"]) == (
            "testbed", 1, 100)
        listed = json.loads(sh("squeue --json"))["jobs"]
        assert {each["job_id"]: each["job_state"] for each in listed} \
            == {job: ["RUNNING"], waiting: ["PENDING"]}
        sh("echo >go")
        ended = until(lambda: [each for each in json.loads(sh("sacct --json"))["jobs"]
                               if each["job_id"] == job and each["state"]["current"] == ["FAILED"]])
        assert ended[0]["exit_code"]["return_code"]["number"] == 3
