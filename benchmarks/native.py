"""What a connected agent waits for: the whole hook process, as the agent starts it."""

import itertools
import json
import statistics
import subprocess
from collections.abc import Iterator

from benchmarks.harness import Row, median_ms, run, scratch_home, timings
from shellguard import agents
from tests.support.shells import stop_residents
from tests.support.world import make_project, put

_REPEATS = 200


def rows() -> Iterator[Row]:
    with scratch_home() as home:
        project, numbers = make_project(home), itertools.count()
        before, after = map(agents.adapter("claude").command, ("before", "after"))

        def hook(command: str, event: bytes) -> None:
            done = subprocess.run(["/bin/sh", "-c", command], input=event, capture_output=True, cwd=project)
            assert done.stdout == b"{}\n", done

        def calls(tool: str, **fields: str) -> tuple[float, float]:
            """Every call differs, so that no cache of whole lines can answer."""
            times = []
            for number in itertools.islice(numbers, _REPEATS):
                given = {name: value.replace("@", str(number)) for name, value in fields.items()}
                event = {"session_id": "s", "tool_use_id": str(number), "tool_name": tool, "tool_input": given}
                data = json.dumps(event).encode()
                first = timings(lambda data=data: hook(before, data), 1)
                if tool == "Write":
                    put(project / given["file_path"], given["content"])
                times.append(first + timings(lambda data=data: hook(after, data), 1))
            return statistics.median(one[0] for one in times), statistics.median(one[1] for one in times)

        bare = f"bare sh -c: {median_ms(lambda: run('/bin/sh', '-c', 'true'), _REPEATS):.1f} ms"
        try:
            for what, tool, fields in (
                ("a line that reads", "Bash", {"command": "git log -n @ | grep -c fix && ls src"}),
                ("a line that saves the project", "Bash", {"command": "python3 manage.py test part@"}),
                ("a write of 20 KB", "Write", {"file_path": "src/main.py", "content": "@\n" * 5000}),
            ):
                first, second = calls(tool, **fields)
                yield Row(f"Native hook before {what}", first, "ms", at_most=12, baseline=bare)
                yield Row(f"Native hook after {what}", second, "ms", at_most=12, baseline=bare)
        finally:
            stop_residents()
