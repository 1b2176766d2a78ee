import re
import subprocess

import pytest


@pytest.fixture
def serve():
    """Starts `shellguard serve` on a free port of loopback, and gives its process, URL and generated token."""
    started = []

    def start(*arguments):
        process = subprocess.Popen(
            ["shellguard", "serve", "--port", "0", *arguments], stdout=subprocess.PIPE, text=True
        )
        started.append(process)
        link = re.match(r"Open (\S+)/(?:#token=(\S+))?", process.stdout.readline())
        return process, link[1], link[2]

    yield start
    for process in started:
        process.kill()
        process.communicate()
