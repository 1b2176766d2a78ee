"""Running the installed command."""

import subprocess


def cli(*arguments, program="shellguard", **options):
    options = {"text": True, "stdin": None if "input" in options else subprocess.DEVNULL} | options
    return subprocess.run([program, *map(str, arguments)], capture_output=True, **options)


def shellguard(*arguments, status=0, **options):
    """`cli`, for a call that must end with this status."""
    done = cli(*arguments, **options)
    assert done.returncode == status, (done.stdout, done.stderr)
    return done
