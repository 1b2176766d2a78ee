"""Where this installation came from, and whether that place now has something newer."""

import json
import os
import re
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import unquote, urlsplit

from shellguard import places
from shellguard.errors import ShellguardError
from shellguard.redact import redact

_PACKAGE = Path(__file__).resolve().parent.parent
_SHIPPED = r"[^.].*\.(?:py|toml|bash|zsh|sh|template|html|css|js)|\.z[a-z]+"
_NOT_INHERITED = ("PYTHON", "PIP_USER", "PIP_TARGET", "PIP_PREFIX")


def run(*argv: str | Path, input: str = "", timeout: float = 900) -> str:
    """A program's output. If it fails, the end of that output is the error."""
    # Away from the user's folder and settings, which could shadow the package under test.
    environ = {name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)}
    try:
        done = subprocess.run(
            argv, cwd="/", env=environ, input=input, capture_output=True, errors="replace", timeout=timeout
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ShellguardError(redact(str(error))) from None
    if done.returncode:
        last_lines = "\n".join((done.stdout + done.stderr).strip().splitlines()[-12:])
        raise ShellguardError(redact(f"`{' '.join(map(str, argv[:4]))}` failed:\n{last_lines}"))
    return done.stdout.strip()


def is_managed() -> bool:
    """Whether this process runs from the environment that `install.sh` made."""
    return Path(sys.prefix).resolve().is_relative_to(places.install_dir().resolve())


def pip_record() -> dict[str, Any]:
    """What pip noted about the place that it installed from. Empty for an index."""
    try:
        record: dict[str, Any] = json.loads(metadata.distribution("shellguard").read_text("direct_url.json") or "{}")
    except metadata.PackageNotFoundError:
        return {}
    return record


@dataclass(frozen=True)
class Source:
    kind: Literal["checkout", "wheel", "git"]
    place: str

    @classmethod
    def named(cls, text: str) -> Self:
        if text.startswith("git+"):
            return cls("git", text)
        path = os.path.abspath(os.path.expanduser(unquote(urlsplit(text).path) if text.startswith("file:") else text))
        if path.endswith(".whl") and os.path.isfile(path):
            return cls("wheel", path)
        if os.path.isfile(f"{path}/shellguard/__init__.py"):
            return cls("checkout", path)
        # Never an index: the name there belongs to another project.
        raise ShellguardError(f"{redact(text)} is not a checkout, a wheel or a git+ URL; name one with --from")

    @classmethod
    def recorded(cls) -> Self:
        file, record = places.install_dir() / "source", pip_record()
        if is_managed() and file.exists():
            return cls.named(file.read_text().strip())
        if "url" not in record:
            raise ShellguardError("it is not known where this copy came from; name a source with --from")
        if vcs := record.get("vcs_info"):
            revision = vcs.get("requested_revision")
            return cls("git", f"git+{record['url']}" + (f"@{revision}" if revision else ""))
        return cls.named(record["url"])

    def commits_behind(self) -> int:
        """How far a checkout is behind the branch that it follows. This fetches."""
        if self.kind != "checkout" or not os.path.exists(f"{self.place}/.git"):
            return 0
        try:
            run("git", "-C", self.place, "rev-parse", "@{upstream}")
        except ShellguardError:
            return 0
        run("git", "-C", self.place, "fetch", timeout=120)
        return int(run("git", "-C", self.place, "rev-list", "--count", "HEAD..@{upstream}"))

    def differs(self) -> bool:
        """Whether installing from here would give other code than is running."""
        if self.kind == "git":
            return not pip_record().get("vcs_info", {}).get("commit_id", "").startswith(self._commit())
        if self.kind == "wheel":
            try:
                with zipfile.ZipFile(self.place) as wheel:
                    return _files(zipfile.Path(wheel, "shellguard/")) != _files(_PACKAGE)
            except zipfile.BadZipFile:
                raise ShellguardError(f"{self.place} is not a whole wheel") from None
        root = Path(self.place)
        if (root / "shellguard").resolve() == _PACKAGE:
            return False
        needs_changed = (root / "pyproject.toml").stat().st_mtime > (_PACKAGE / "__init__.py").stat().st_mtime
        return needs_changed or _files(root / "shellguard") | _files(root / "hooks", "hooks/") != _files(_PACKAGE)

    def _commit(self) -> str:
        url = urlsplit(self.place.removeprefix("git+"))
        path, _, revision = url.path.partition("@")
        # An annotated tag is listed twice, its commit last. A commit's own hash is not listed.
        names = (revision, revision + "^{}") if revision else ("HEAD",)
        refs = run("git", "ls-remote", f"{url.scheme}://{url.netloc}{path}", *names, timeout=120).splitlines()
        return (refs[-1 if revision else 0].split()[0] if refs else revision) or "none"


def _files(folder: Path | zipfile.Path, prefix: str = "") -> dict[str, bytes]:
    found: dict[str, bytes] = {}
    for entry in folder.iterdir():
        if entry.is_dir():
            found |= _files(entry, f"{prefix}{entry.name}/")
        elif re.fullmatch(_SHIPPED, entry.name):
            found[prefix + entry.name] = entry.read_bytes()
    return found
