from harness.node import folder  # noqa: F401
from harness.sides import clean_node, side  # noqa: F401
