"""Running the installed command."""

import subprocess


def shellguard(*arguments, status=0, program="shellguard", **options):
    options = {"text": True, "stdin": None if "input" in options else subprocess.DEVNULL} | options
    done = subprocess.run([program, *map(str, arguments)], capture_output=True, **options)
    assert done.returncode == status, (done.stdout, done.stderr)
    return done
