"""Putting our hooks into an agent's settings, and taking them out."""

import codecs
import os
from contextlib import suppress
from pathlib import Path

from shellguard import agents
from shellguard.agents.ledger import Change, Ledger
from shellguard.agents.settings import Part, read_text
from shellguard.config import files
from shellguard.errors import ShellguardError


def connect(name: str) -> list[Path]:
    """Gives the files that changed. If one of them cannot be used, none is touched."""
    adapter = agents.adapter(name)
    with files.locked():
        ledger, folder = Ledger.load(), adapter.folder()
        writes = {}
        for part in adapter.parts(folder):
            if part.holds(part.checked(read_text(part.path))):
                continue
            old, made = _without(part, ledger)
            new = part.add(old.decode("utf-8-sig").replace("\r\n", "\n"))
            if not part.holds(part.checked(new)):
                raise ShellguardError(f"{part.path} is laid out in a way that the hook cannot be added to")
            writes[_writable(part.path)] = data = _like(old, new)
            made += [str(path) for path in (part.path, *part.path.parents) if not os.path.lexists(path)]
            ledger.changes[str(part.path)] = Change.between(old, data, made)
        ledger.folders[name] = sorted({*ledger.folders.get(name, ()), str(folder)})
        ledger.save()
        for path, data in writes.items():
            files.write(path, data)
    return list(writes)


def disconnect(name: str) -> list[Path]:
    """From every folder in which the agent was connected. Gives the files that changed."""
    if not (places := folders(name)):
        return []
    with files.locked():
        ledger = Ledger.load()
        parts = [part for folder in places for part in agents.adapter(name).parts(folder)]
        plan = [(part, *_without(part, ledger)) for part in parts if os.path.lexists(part.path)]
        changed = [_writable(part.path) for part, old, _ in plan if old != files.read(part.path)]
        for part, old, made in plan:
            if part.is_blank(old.decode("utf-8-sig")) and (str(part.path) in made or part.is_all_ours):
                part.path.unlink()
            elif part.path in changed:
                files.write(part.path, old)
        for folder in sorted({path for *_, made in plan for path in made}, reverse=True):
            with suppress(OSError):  # the agent has put something there
                os.rmdir(folder)
        ledger.folders.pop(name, None)
        for part in parts:
            ledger.changes.pop(str(part.path), None)
        ledger.save()
    return changed


def disconnect_all() -> list[Path]:
    """One agent's broken file does not keep the others connected."""
    changed, errors = [], []
    for name in connected():
        try:
            changed += disconnect(name)
        except (ShellguardError, OSError) as error:
            errors.append(str(error))
    if errors:
        raise ShellguardError("; ".join(errors))
    return changed


def connected() -> list[str]:
    """The agents whose settings hold our hook."""
    return [name for name in agents.NAMES if any(has_hook(name, folder) for folder in folders(name))]


def folders(name: str) -> list[Path]:
    """Where the agent was connected. Settings that came from another machine count as well."""
    found = [Path(folder) for folder in Ledger.load().folders.get(name, ())]
    current = agents.adapter(name).folder()
    return [*found, current] if current not in found and has_hook(name, current) else found


def has_hook(name: str, folder: Path) -> bool:
    """It goes by the bytes, so that a broken file still counts."""
    try:
        return b"/hooks/agent.bash" in files.read(folder / agents.adapter(name).file)
    except ShellguardError:
        return False


def _without(part: Part, ledger: Ledger) -> tuple[bytes, list[str]]:
    """The file without our part, and the paths that we made for it."""
    data, change = files.read(part.path), ledger.changes.get(str(part.path))
    text = part.checked(read_text(part.path))
    old = change.undone(data) if change and not part.has_moved else None
    if old is None:
        rest = part.checked(part.remove(text))
        old = data if rest == text else _like(data, rest)
    return old, list(change.made) if change else []


def _like(old: bytes, text: str) -> bytes:
    mark = codecs.BOM_UTF8 if old.startswith(codecs.BOM_UTF8) else b""
    return mark + (text.replace("\n", "\r\n") if b"\r\n" in old else text).encode()


def _writable(path: Path) -> Path:
    target = path.resolve()
    if not all(os.access(one, os.W_OK) for one in (target, target.parent) if one.exists()):
        raise ShellguardError(f"{path} is read-only, and was left alone")
    return path
