"""Command lines to time. BENCH_CORPUS may name a folder of *.jsonl.gz files with one {"command": ...} a line."""

import gzip
import json
import os
import random
from pathlib import Path

_SHAPES = (
    "ls -la src/{name}",
    "cd src && grep -rn '{name}' --include='*.py' . | head -{number}",
    "git diff --stat HEAD~{number} -- {name}.py",
    "sed -n '{number},+40p' src/{name}.py",
    "python -m pytest tests/test_{name}.py -x -q 2>&1 | tail -{number}",
    "find . -name '*{name}*' -not -path './.git/*' | head",
    "cat > {name}.py <<'EOF'\nimport sys\n\nfor line in sys.stdin:\n    print(line[:{number}])\nEOF",
    'python -c "import {name}; print({name}.size({number}))"',
    "sed -i 's/{name}/{name}_{number}/g' src/{name}.py",
    "rm -rf build/{name} && make -j{number}",
    'for f in src/*.py; do echo "$f: $(grep -c {name} "$f")"; done',
    "git commit -am 'Rename {name} in {number} places'",
)


def corpus() -> list[str]:
    folder = os.environ.get("BENCH_CORPUS")
    files = sorted(Path(folder).glob("*.jsonl.gz")) if folder else []
    return [json.loads(row)["command"] for path in files for row in gzip.decompress(path.read_bytes()).splitlines()]


def made_up(number: int) -> list[str]:
    """Lines of the kinds that agents run, no two alike."""
    pick = random.Random(1)
    return [pick.choice(_SHAPES).format(name=f"part{n}", number=pick.randint(2, 99)) for n in range(number)]
