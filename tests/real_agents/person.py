"""`python person.py QUESTION KEY COMMAND...` runs an agent on a terminal, prints its question, and presses the key."""

import os
import sys
import time
from contextlib import suppress

import pexpect
import pyte

question, key, program, *arguments = sys.argv[1:]
screen = pyte.Screen(160, 50)
stream = pyte.ByteStream(screen)
child = pexpect.spawn(program, arguments, env={**os.environ, "TERM": "xterm"}, dimensions=(50, 160))


def watch(*texts, seconds=90):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(pexpect.TIMEOUT):
            stream.feed(child.read_nonblocking(65536, 0.2))
        if any(text in line for line in screen.display for text in texts):
            return True
    return False


asked = watch(question)
watch(seconds=2)  # keys are ignored at first
print("\n".join(screen.display))
child.send(key)
answered = asked and watch("All done.", "Interrupted")
print("\n".join(screen.display))
child.close(force=True)
sys.exit(not answered)
