"""Launches, queues, preempts, cancels, kills and restarts at once, and looks for what is left."""

import os
import re

import pytest

from harness import journal
from harness.chaos import Chaos
from harness.node import await_clean, configure, descriptors_at_rest, pids_named
from harness.users import root

STEPS = int(os.environ.get("CORRAL_CHAOS_STEPS", 1100))
STEPS_WITH_RESTARTS = STEPS - 100  # One daemon serves the rest, so that what it leaks adds up.
SEED = int(os.environ.get("CORRAL_SEED", "1"))


@pytest.mark.scale
def test_a_thousand_steps_leave_nothing_but_one_record_each(folder):
    configure("Licenses=key:1", kill_wait=0)
    # sdbus-c++ opens two descriptors for good when it meets its first variant.
    root("busctl", "call", "org.corral.Node1", "/org/corral/Node1", "org.corral.Node1.Manager",
         "List", "a{sv}", "1", "mine", "b", "true")
    before = descriptors_at_rest()
    chaos = Chaos(folder, SEED, STEPS_WITH_RESTARTS, squeezes=True)
    chaos.run(STEPS)
    await_clean()
    assert "requeued" in {each["state"] for each in chaos.check_chains()}
    squeezed = chaos.check_squeezes()
    assert any(each["preempted"] for each in squeezed)
    assert any(each["given_back_usec"] for each in squeezed)

    assert not pids_named("stubborn") and not pids_named("corral-helper")
    assert not descriptors_at_rest() - before
    records = chaos.check_steps()
    assert len(chaos.started) == STEPS
    assert {each["state"] for each in records} == {"completed", "failed", "cancelled", "lost"}
    assert not journal.crashes_since(records[0]["submit_usec"])
    assert not re.search("Sanitizer|runtime error", root("journalctl", "--output=cat"))
