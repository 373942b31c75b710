from harness.node import clean_node, folder  # noqa: F401
