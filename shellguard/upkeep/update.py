"""Updating. The new version is built and tried beside the old one, which stays in use unless all of that works."""

import fcntl
import json
import os
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from shellguard import __version__, config, places
from shellguard.config import files
from shellguard.errors import ShellguardError
from shellguard.redact import redact
from shellguard.text import count
from shellguard.upkeep import backup
from shellguard.upkeep.source import Source, is_managed, pip_record, run

FORMAT = 1
Step = tuple[str, Callable[[], object]]


def receipt_file() -> Path:
    return places.state_dir() / "updates/latest.json"


class Update:
    def __init__(self, source: Source, behind: int, full_backup: bool) -> None:
        self.source, self.behind, self.full_backup = source, behind, full_backup
        self.managed = is_managed()
        self.receipt: dict[str, object] = {"format": FORMAT, "from": __version__, "source": redact(source.place)}
        parent = places.install_dir() if self.managed else receipt_file().parent
        self.venv = parent / f"venv-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}"

    def steps(self) -> list[Step]:
        steps: list[Step] = [
            (f"back up {'the config and state' if self.full_backup else 'the config'} to {backup.folder()}", self._save)
        ]
        if self.behind:
            steps.append((f"fast-forward {self.source.place} by {count(self.behind, 'commit')}", self._pull))
        steps += [
            (f"install {redact(self.source.place)} into a new environment", self._build),
            ("check that it judges commands, has its hooks and reads your config", self._probe),
        ]
        if self.managed:
            return [*steps, ("switch to it; open shells follow at their next command", self._switch)]
        if pip_record().get("dir_info", {}).get("editable"):
            raise ShellguardError("this is an editable install, which runs its checkout; update that with git")
        return [*steps, (f"install it into {sys.prefix}", self._install_in_place)]

    def apply(self, tell: Callable[[str], None]) -> None:
        steps, done = self.steps(), list[str]()
        with _alone():
            self.receipt |= {"time": round(time.time()), "plan": [what for what, _ in steps], "done": done, "ok": False}
            try:
                for what, action in steps:
                    tell(what)
                    action()
                    done.append(what)
                self.receipt["ok"] = True
            except (ShellguardError, OSError) as error:
                self.receipt["error"] = redact(str(error))
                raise ShellguardError(f"{error}\nThe update failed; version {__version__} stays in use.") from None
            finally:
                if (places.install_dir() / "current").resolve() != self.venv.resolve():
                    shutil.rmtree(self.venv, ignore_errors=True)
                files.write(receipt_file(), json.dumps(self.receipt, indent=2).encode() + b"\n")

    def _save(self) -> None:
        path = backup.create(backup.new_path(backup.folder(), "full")) if self.full_backup else backup.snapshot()
        self.receipt["backup"] = str(path)

    def _pull(self) -> None:
        run("git", "-C", self.source.place, "merge", "--ff-only", "@{upstream}")

    def _requirement(self) -> str:
        url = self.source.place if self.source.kind == "git" else Path(self.source.place).as_uri()
        url = url.replace("git+file:///", "git+file://localhost/")  # older pips want a host
        return f"shellguard{'[serve]' if find_spec('flask') else ''} @ {url}"

    def _build(self) -> None:
        run(sys.executable, "-m", "venv", self.venv)
        run(self.venv / "bin/python", "-m", "pip", "install", "--quiet", "--no-user", self._requirement())

    def _probe(self) -> None:
        program = self.venv / "bin/shellguard"
        self.receipt["to"] = run(program, "--version").split()[-1]
        with tempfile.TemporaryDirectory() as scratch:  # without the user's rules, which may refuse anything
            bare = ("env", "-u", "SHELLGUARD_PROFILE", f"SHELLGUARD_HOME={scratch}", program)
            # Verdicts only: `check` runs nothing.
            lines = "".join(json.dumps({"command": line}) + "\n" for line in ("true", "reboot"))
            verdicts = run(*bare, "check", "--jsonl", input=lines)
            if re.findall(r'"decision": ?"(\w+)", ?"parsed"', verdicts) != ["allow", "block"]:
                raise ShellguardError("the new version gives wrong verdicts")
            run(*bare, "init", "bash")
        try:
            config.load(places.profile())
        except ShellguardError:  # broken already, so not the new version's fault
            return
        run(program, "config")

    def _switch(self) -> None:
        root = places.install_dir()
        previous, link = (root / "current").resolve(), root / f".current-{os.getpid()}"
        link.symlink_to(self.venv.name)
        link.replace(root / "current")
        files.write(root / "source", os.fsencode(self.source.place + "\n"))
        # The previous one stays: this process, and any `wrap` that is running, still loads code from it.
        for marker in root.glob("venv-*/pyvenv.cfg"):
            if marker.parent.resolve() not in (previous, self.venv.resolve()):
                shutil.rmtree(marker.parent, ignore_errors=True)

    def _install_in_place(self) -> None:
        # The new environment's pip, since one made by pipx or uv has none.
        pip = (self.venv / "bin/python", "-m", "pip", "--python", sys.executable, "install", "--quiet")
        run(*pip, self._requirement())
        run(*pip, "--force-reinstall", "--no-deps", self._requirement())


@contextmanager
def _alone() -> Iterator[None]:
    with open(places.private_dir(receipt_file().parent) / "lock", "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ShellguardError("another update is running") from None
        yield
