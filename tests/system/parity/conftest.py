from harness.sides import clean_node, side  # noqa: F401
