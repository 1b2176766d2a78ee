"""The programs that are known to leave files alone."""

import os

with open(os.path.join(os.path.dirname(__file__), "inert.txt"), encoding="utf-8") as _file:
    INERT = frozenset(name for line in _file for name in line.partition("#")[0].split())
