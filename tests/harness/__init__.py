"""What tests that run inside a testbed, as its root, have in common."""
