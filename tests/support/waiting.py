import time


def eventually(condition, seconds=60):
    """The first true value that `condition` gives."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result
