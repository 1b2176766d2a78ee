"""The resident process. `python -m shellguard.server.resident FOLDER` returns once one is listening.

FOLDER holds its locks, its `pid`, and `io`: a link to the folder of FIFOs, which is in memory where that can be had.
"""

import fcntl
import os
import select
import signal
import sys
import time
from contextlib import suppress

import shellguard

_IDLE_ALONE = 600  # seconds
_IDLE_WITH_SHELLS = 8 * 3600  # longer, because what a session was granted and what it made leave with us
_CHECK_EVERY = 300
_START_LIMIT = 30
# Where things are, and what `approvals.notify` needs to reach a desktop. The shells send everything else.
_KEPT = (
    "HOME USER LOGNAME SHELLGUARD_HOME XDG_CONFIG_HOME XDG_STATE_HOME XDG_DATA_HOME XDG_RUNTIME_DIR DISPLAY "
    "WAYLAND_DISPLAY DBUS_SESSION_BUS_ADDRESS SSL_CERT_FILE SSL_CERT_DIR"
).split()
_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin:/opt/homebrew/bin:/run/current-system/sw/bin"
_USER_PATH = (".local/bin", ".cargo/bin", ".nix-profile/bin")
_PREFIX = "shellguard-io-"
_M_ARENA_MAX = -8


def main(folder: str) -> int:
    folder = os.path.abspath(folder)
    _forget_starter()
    signal.alarm(_START_LIMIT)
    from shellguard import places

    places.private_dir(places.state_dir() / os.path.relpath(folder, places.state_dir()))
    # A resident process can be stopped at any point, also while it holds these locks.
    while (starting := _lock(folder, "starting")) is None:
        _wake(folder)
        time.sleep(0.02)
    if (living := _lock(folder, "pid")) is None:
        _wake(folder)
        return 0
    told, tell = os.pipe()
    if os.fork():
        os.close(tell)
        while not select.select([told], [], [], 0.5)[0]:
            _wake(folder)
        return 0 if os.read(told, 1) else 1
    os.setsid()
    os.close(told)
    resident = Resident(folder, living)
    os.close(starting)
    for fd in (0, 1, 2):
        os.dup2(quiet := os.open(os.devnull, os.O_RDWR), fd)
        if quiet > 2:
            os.close(quiet)
    with suppress(OSError):
        os.write(tell, b"1")
    os.close(tell)
    resident.serve()
    os._exit(0)


class Resident:
    def __init__(self, folder: str, living: int) -> None:
        import threading

        self._folder, self._living = folder, living
        self._version = _version()
        self._leaving = False
        self._left = threading.Event()
        self._wakeups, self._wake = os.pipe()
        os.set_blocking(self._wake, False)
        signal.set_wakeup_fd(self._wake, warn_on_full_buffer=False)
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, lambda *_: setattr(self, "_leaving", True))
        signal.signal(signal.SIGIO, lambda *_: None)

        from shellguard.kernel import libc
        from shellguard.server.hook_server import HookServer

        # Threads come and go, and glibc would keep a heap for each of the first few.
        with suppress(AttributeError, OSError):
            libc("mallopt", _M_ARENA_MAX, 1)
        os.ftruncate(living, 0)
        os.write(living, f"{os.getpid()}\n".encode())
        self._link = os.path.join(folder, "io")
        with suppress(OSError):
            _remove(os.readlink(self._link))  # left by one that was killed
        self._io = _new_io(folder)
        self.server = HookServer(self._io, is_stale=self._is_stale)
        self.server.start()
        with suppress(FileNotFoundError):
            os.unlink(self._link)
        os.symlink(self._io, self._link)

    def serve(self) -> None:
        from shellguard.server.warm import warm_up

        for folder in (self._folder, os.path.dirname(self._folder)):
            with suppress(OSError, AttributeError):  # Linux sends SIGIO when something in the folder is deleted
                fcntl.fcntl(os.open(folder, os.O_RDONLY), fcntl.F_NOTIFY, fcntl.DN_DELETE | fcntl.DN_MULTISHOT)
        warm_up()
        while self._is_wanted():
            if select.select([self._wakeups], [], [], _CHECK_EVERY)[0]:
                os.read(self._wakeups, 256)
        with suppress(OSError):
            if os.readlink(self._link) == self._io:
                os.unlink(self._link)
        os.close(self._living)
        self._left.set()
        time.sleep(0.05)
        while self.server.mailbox.busy and self._version != _version() and os.path.isdir(self._folder):
            time.sleep(0.2)  # an ask that is on a screen outlives an upgrade
        self.server.close()
        _remove(self._io)

    def _is_wanted(self) -> bool:
        paths = (os.path.join(self._folder, "pid"), os.path.join(self._link, "bell"))
        if self._leaving or not all(map(os.path.exists, paths)) or os.path.realpath(self._link) != self._io:
            return False
        server = self.server
        server.settle()
        limit = _IDLE_WITH_SHELLS if server.sessions.any_alive() or server.native.is_used else _IDLE_ALONE
        return bool(server.runs) or server.mailbox.busy or time.monotonic() - server.mailbox.last_heard < limit

    def _is_stale(self) -> bool:
        """After an upgrade, make way before the shell hears of it and starts the new version."""
        if _version() == self._version:
            return False
        self._leaving = True
        os.write(self._wake, b"\0")
        self._left.wait(_START_LIMIT)
        return True


def _version() -> tuple[int, ...]:
    """Changes when the package is installed again, or when the link that leads to it is moved."""
    try:
        info, python = os.stat(shellguard.__file__), os.lstat(sys.executable)
    except OSError:
        return ()
    return info.st_ino, info.st_mtime_ns, python.st_ino


def _forget_starter() -> None:
    """Keep nothing of the shell that happened to start us: folder, files, signals, umask, variables."""
    import resource

    kept = {name: os.environ[name] for name in _KEPT if name in os.environ}
    if kept.get("SHELLGUARD_HOME"):
        kept["SHELLGUARD_HOME"] = os.path.abspath(os.path.expanduser(kept["SHELLGUARD_HOME"]))
    os.environ.clear()
    os.environ.update(kept, LANG="C.UTF-8")
    os.environ["PATH"] = os.pathsep.join([_PATH, *(os.path.expanduser(f"~/{name}") for name in _USER_PATH)])
    os.chdir("/")
    os.umask(0o077)
    os.closerange(3, 65536)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    for number in (signal.SIGCHLD, signal.SIGALRM):
        signal.signal(number, signal.SIG_DFL)
    for limit in (resource.RLIMIT_NOFILE, resource.RLIMIT_FSIZE, resource.RLIMIT_CPU, resource.RLIMIT_AS):
        with suppress(ValueError, OSError):
            most = resource.getrlimit(limit)[1]
            resource.setrlimit(limit, (most, most))


def _lock(folder: str, name: str) -> int | None:
    fd = os.open(os.path.join(folder, name), os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(fd)
        return None
    return fd


def _wake(folder: str) -> None:
    with suppress(OSError, ValueError), open(os.path.join(folder, "pid")) as file:
        os.kill(int(file.read()), signal.SIGCONT)


def _new_io(folder: str) -> str:
    """Requests hold lines and variables, so they stay off the disk if they can. The name cannot be guessed."""
    name = _PREFIX + os.urandom(8).hex()
    try:
        os.mkdir(path := os.path.join("/dev/shm", name), 0o700)
    except OSError:
        os.mkdir(path := os.path.join(folder, name), 0o700)
    return os.path.realpath(path)


def _remove(io: str) -> None:
    if os.path.basename(io).startswith(_PREFIX) and not os.path.islink(io):
        with suppress(OSError):
            for name in os.listdir(io) if os.stat(io).st_uid == os.getuid() else ():
                os.unlink(os.path.join(io, name))
            os.rmdir(io)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1]))
    except OSError as error:
        sys.exit(f"shellguard: the resident process cannot start: {error}")
