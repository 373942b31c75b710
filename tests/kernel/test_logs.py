"""What a log says of an ending that only a real memory controller can cause."""

from harness.node import corral


def test_running_out_of_memory_is_the_logs_last_line(folder):
    step = corral("run", "-d", "--mem", "100M", "sh", "-c", "echo before; exec hog 200",
                  cwd=folder).stdout.strip()
    corral("wait", step, status=137)
    first, last = corral("logs", step).stdout.splitlines()
    assert first == "before"
    assert last.startswith(f"corral: step {step} out-of-memory: rank 0 was killed for lack of")
