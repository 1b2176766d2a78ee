"""An operating-system boundary, through bubblewrap.

The supervisor stays outside with the config and the store. Every path is the same on both sides, so the gate
and the checkpoints work as they do without it.
"""

import os
import re
import shutil
import signal
import sys
from collections.abc import Iterable
from contextlib import suppress

from shellguard import places
from shellguard.config.terminal import Terminal
from shellguard.disk.paths import within
from shellguard.disk.scratch import AGENT_STATE
from shellguard.errors import ShellguardError
from shellguard.policy.credentials import ALWAYS_SECRET, SOMETIMES_SECRET
from shellguard.policy.protected import OWN, protected
from shellguard.wrap import environment
from shellguard.wrap.backends.base import Job, Local, find_program, network_note

# Sockets work on a read-only mount, and those in /run lead to Docker, systemd and the keyring.
_PRIVATE = ("/tmp", "/var/tmp", "/run")
_NEEDED_FROM_RUN = ("/etc/resolv.conf", "/run/current-system")
_CREDENTIALS = (
    *(".azure", ".config/gcloud", ".local/share/keyrings", ".config/chromium", ".config/google-chrome", ".mozilla"),
    *ALWAYS_SECRET,
    *SOMETIMES_SECRET,
)
# bwrap stays in the agent's process group, and must not die of what the agent handles.
_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)


class Bubblewrap(Local):
    can_cut_network = True

    def describe(self, settings: Terminal) -> str:
        return f"bubblewrap: writes stay in the project, credentials are hidden, {network_note(settings)}"

    def command(self, job: Job) -> list[str]:
        if sys.platform != "linux":
            raise ShellguardError("the sandbox backend needs Linux; try --backend docker")
        argv, env = super().command(job), find_program("env")
        signals = ",".join(number.name for number in _SIGNALS if signal.getsignal(number) != signal.SIG_IGN)
        launcher = [env, f"--ignore-signal={signals}", find_program("bwrap"), "--unshare-all", "--cap-drop", "ALL"]
        launcher += ["--share-net"] * job.config.terminal.network
        launcher += [*_mounts(job, argv[0]), "--chdir", job.cwd, "--", env, f"--default-signal={signals}"]
        _try_out(launcher)
        job.launchers = 3
        job.environ |= {"TMPDIR": "/tmp", "XDG_CACHE_HOME": "/tmp/.cache", "npm_config_cache": "/tmp/.npm"}
        job.environ["SHELLGUARD_WRAP_PID"] = "1"  # the command's parent, as the hooks see it
        if not environment.passed("SSH_AUTH_SOCK", job.config):
            job.environ.pop("SSH_AUTH_SOCK", None)
        return [*launcher, *argv]


def _existing(paths: Iterable[str]) -> list[str]:
    """Real paths, without those that another of them holds."""
    found: list[str] = []
    for path in sorted({os.path.realpath(path) for path in paths if path}):
        if os.path.exists(path) and not _in_any(path, found):
            found.append(path)
    return found


def _in_any(path: str, folders: Iterable[str]) -> bool:
    return any(within(path, folder) for folder in folders)


def _own_state(agent: str) -> list[str]:
    def stem(path: str) -> str:
        return re.split(r"[-.]", os.path.basename(path).lstrip("."))[0]

    paths = [f"{places.home()}/{name}" for name in AGENT_STATE if stem(name) == stem(agent)]
    for path in paths:
        if not path.endswith(".json"):  # the home is read-only inside, so a first run could not make it
            os.makedirs(path, 0o700, exist_ok=True)
    return paths


def _mounts(job: Job, agent: str) -> list[str]:
    security, settings, home = job.config.security, job.config.terminal.sandbox, places.home()
    state, private = _own_state(agent), _existing(_PRIVATE)
    roots = [*job.safe_roots, *security.write_safe_root, *settings.writable]
    writable = [job.shared_project(), *state, *(os.path.join(job.project, os.path.expanduser(r)) for r in roots)]
    hidden = [str(places.private_dir(folder)) for folder in (places.config_dir(), places.state_dir())]
    hidden += [f"{home}/{name}" for name in _CREDENTIALS]
    guard, read_only = protected(security), [f"{job.project}/.shellguard.yaml"]
    for path in guard.paths():
        store = guard.store_at(path)
        if store and (store is OWN or not store.owners):
            read_only.append(path)
        elif store and not (state and store.is_owned_by((os.path.basename(agent),))):
            hidden.append(path)
    hidden += [os.path.join(job.project, os.path.expanduser(path)) for path in settings.hidden]
    needed = [home, sys.prefix, sys.base_prefix, os.path.dirname(places.__file__), str(places.hooks_dir())]
    needed += [shutil.which(agent) or "", *_NEEDED_FROM_RUN, *job.environ.get("PATH", "").split(":")]
    if environment.passed("SSH_AUTH_SOCK", job.config):
        needed.append(job.environ.get("SSH_AUTH_SOCK", ""))

    words = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    for path in private:
        words += ["--tmpfs", path]
    covered = (path for path in map(os.path.realpath, filter(None, needed)) if _in_any(path, private))
    for option, paths in (
        ("--ro-bind", [path for path in covered if path not in private]),
        ("--bind", [*writable, job.hooks_folder]),
        ("--ro-bind", read_only),
    ):
        for path in _existing(paths):
            words += [option, path, path]
    for path in _existing(hidden):
        words += ["--tmpfs", path, "--remount-ro", path] if os.path.isdir(path) else ["--ro-bind", os.devnull, path]
    return words


def _try_out(launcher: list[str]) -> None:
    import subprocess

    trial = subprocess.run([*launcher, "true"], stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    if trial.returncode:
        raise ShellguardError(
            f"the sandbox cannot be made here, so nothing was run: {trial.stderr.strip()}\n"
            "It needs user namespaces for ordinary users, and the `env` of GNU coreutils 8.31 or newer."
        )


def outer_pid(inner: int) -> int:
    """What a process in the sandbox, which has a pid namespace of its own, is called out here."""
    waiting = [os.getpid()]
    while waiting:
        pid = waiting.pop()
        with suppress(OSError):
            with open(f"/proc/{pid}/status") as file:
                names = next(line for line in file if line.startswith("NSpid:")).split()[1:]
            if names[1:2] == [str(inner)]:
                return pid
            for task in os.listdir(f"/proc/{pid}/task"):
                with open(f"/proc/{pid}/task/{task}/children") as file:
                    waiting += map(int, file.read().split())
    raise ProcessLookupError(f"the sandbox has no process {inner}")
