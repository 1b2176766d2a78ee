"""`python -m benchmarks [NAME...]` prints each measure beside its target and its baseline from the same run."""

import importlib
import sys

TARGETS = ["verdicts", "hooks", "native", "checkpoints", "pty", "gate", "peers"]

for name in sys.argv[1:] or TARGETS:
    print(f"\n{name}", flush=True)
    for row in importlib.import_module(f"benchmarks.{name}").rows():
        bound = f"<= {row.at_most:g}" if row.at_most is not None else f">= {row.at_least or 0:g}"
        target = "" if row.met is None else f"{bound} {'met' if row.met else 'MISSED'}"
        print(f"  {row.measure:<62} {row.value:>9.2f} {row.unit:<3} {target:<16} {row.baseline}".rstrip(), flush=True)
