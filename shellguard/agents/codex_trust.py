"""Codex silently skips a hook unless config.toml holds its hash, under a key that names its place in hooks.json."""

import hashlib
import json
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from shellguard.agents.call import table
from shellguard.agents.settings import JsonHooks, Part, is_ours, read_text


class Trust(Part):
    """It goes by the hooks as they are on disk when it is made, and by what they will be."""

    missing = "Codex does not trust the hook"

    def __init__(self, path: Path, hooks: JsonHooks) -> None:
        super().__init__(path)
        self._hooks = hooks
        now = hooks.checked(read_text(hooks.path))
        without = hooks.remove(now)
        mine = {key: is_ours(identity["hooks"][0]) for key, identity in self._handlers(now)}
        self._ours = [key for key in mine if mine[key]]
        pairs = zip((key for key in mine if not mine[key]), dict(self._handlers(without)), strict=True)
        self._moves = [(old, new) for old, new in pairs if old != new]
        self.has_moved = bool(self._moves)
        later = self._handlers(now if hooks.holds(now) else hooks.add(without))
        self.hashes = {key: _hash(identity) for key, identity in later if is_ours(identity["hooks"][0])}

    def _handlers(self, text: str) -> Iterator[tuple[str, dict[str, Any]]]:
        path = self._hooks.path.parent.resolve() / self._hooks.path.name
        for (_, event), _ in self._hooks.entries:
            label = re.sub(r"\B(?=[A-Z])", "_", event).lower()
            for place, group in enumerate(table(self._hooks.load(text), "hooks").get(event) or ()):
                for inner, handler in enumerate(group.get("hooks") or () if isinstance(group, dict) else ()):
                    yield f"{path}:{label}:{place}:{inner}", {**group, "event_name": label, "hooks": [handler]}

    def load(self, text: str) -> dict[str, Any]:
        return tomllib.loads(text)

    def holds(self, text: str) -> bool:
        states = table(table(self.load(text), "hooks"), "state")
        return all(table(states, key).get("trusted_hash") == digest for key, digest in self.hashes.items())

    def add(self, text: str) -> str:
        for key, digest in self.hashes.items():
            text = _drop(text, key)
            text += f'{chr(10) if text else ""}[hooks.state.{_quoted(key)}]\ntrusted_hash = "{digest}"\n'
        return text

    def remove(self, text: str) -> str:
        """The user's hooks that come after ours move up, and their trust must move with them."""
        for key in self._ours:
            text = _drop(text, key)
        for old, new in self._moves:
            text = _drop(text, new).replace(_quoted(old), _quoted(new))
        return text


def _hash(identity: dict[str, Any]) -> str:
    whole = {**identity, "hooks": [{"async": False, **identity["hooks"][0]}]}
    canonical = json.dumps(whole, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + hashlib.sha256(canonical.encode()).hexdigest()


def _quoted(key: str) -> str:
    return json.dumps(key, ensure_ascii=False)


def _drop(text: str, key: str) -> str:
    header = rf"^\[hooks\.state\.{re.escape(_quoted(key))}\].*\n?"
    return re.sub(rf"(?:^\n)?{header}(?:[ \t]*\w+[ \t]*=.*\n?)*", "", text, flags=re.M)
