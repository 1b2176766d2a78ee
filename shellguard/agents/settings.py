"""Our part of an agent's settings file: text in, text out, with plain line ends."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from shellguard.agents import jsonc
from shellguard.errors import ConfigError, ShellguardError

Entry = tuple[tuple[str, ...], dict[str, Any]]  # the keys that lead to a list, and our item in it


def read_text(path: Path) -> str:
    from shellguard.config import document, files

    return document.decode(files.read(path), str(path)).replace("\r\n", "\n")


def peek(path: Path) -> dict[str, Any]:
    """A JSON file of the agent's, or nothing if the agent cannot read it either."""
    with suppress(ConfigError, ValueError):
        return JsonHooks(path, [], comments=True).load(read_text(path))
    return {}


def is_ours(item: object) -> bool:
    command = item.get("command") if isinstance(item, dict) else None
    return isinstance(command, str) and "/hooks/agent.bash" in command and '. "$0"' in command


def ours(value: Any, path: jsonc.Path = ()) -> Iterator[tuple[jsonc.Path, str]]:
    """Where our commands are, and what they say."""
    if is_ours(value):
        yield path, value["command"]
    elif isinstance(value, dict | list) and len(path) < 5:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from ours(item, (*path, key))


class Part:
    missing = "the hook in the settings is missing, changed, or that of another installation"
    is_all_ours = False
    has_moved = False  # another file has changed what this one must say without us

    def __init__(self, path: Path) -> None:
        self.path = path

    def load(self, text: str) -> Any:
        """Raises ValueError for text that the agent would not accept."""
        raise NotImplementedError

    def holds(self, text: str) -> bool:
        """Whether all of our part is there, as we would write it now."""
        raise NotImplementedError

    def add(self, text: str) -> str:
        raise NotImplementedError

    def remove(self, text: str) -> str:
        raise NotImplementedError

    def is_blank(self, text: str) -> bool:
        return not text.strip()

    def checked(self, text: str) -> str:
        try:
            self.load(text)
        except (ValueError, RecursionError) as error:
            raise ShellguardError(f"{self.path} cannot be used, and was left alone: {error}") from None
        return text


class Hooks(Part):
    def __init__(self, path: Path, entries: list[Entry]) -> None:
        super().__init__(path)
        self.entries = entries

    def _shaped(self, settings: Any) -> dict[str, Any]:
        if not isinstance(settings, dict):
            raise ValueError("it does not hold a table of settings")
        for keys, _ in self.entries:
            for depth in range(1, len(keys) + 1):
                kind, noun = (list, "list") if depth == len(keys) else (dict, "table")
                if not isinstance(_at(settings, keys[:depth]), kind | None):
                    raise ValueError(f"{'.'.join(keys[:depth])} is not a {noun}")
        return settings

    def holds(self, text: str) -> bool:
        settings = self.load(text)
        is_whole = all(_covers(_at(settings, keys), [item]) for keys, item in self.entries)
        return is_whole and len([*ours(settings)]) == len(self.entries)


class JsonHooks(Hooks):
    def __init__(
        self, path: Path, entries: list[Entry], comments: bool = False, defaults: dict[str, Any] | None = None
    ) -> None:
        super().__init__(path, entries)
        self._comments, self._defaults = comments, defaults or {}

    def load(self, text: str) -> dict[str, Any]:
        plain = jsonc.bare(text) if self._comments else text
        return self._shaped(json.loads(plain) if plain.strip() else {})

    def add(self, text: str) -> str:
        if not jsonc.bare(text).strip():
            text += "\n{}\n" if text.strip() else "{}\n"
        if absent := {key: value for key, value in self._defaults.items() if key not in self.load(text)}:
            text = jsonc.insert(text, (), absent)
        for keys, item in self.entries:
            settings = self.load(text)
            addition: Any = [item]
            while _at(settings, keys) is None:
                if keys[-1] in (_at(settings, keys[:-1]) or ()):  # null
                    text = jsonc.delete(text, keys)
                keys, addition = keys[:-1], {keys[-1]: addition}
            text = jsonc.insert(text, keys, addition)
        return text

    def remove(self, text: str) -> str:
        while found := next(ours(settings := self.load(text)), None):
            path = found[0]
            # What held nothing else goes too. A group is its list of hooks.
            while len(path) > 1 and (path[-1] == "hooks" or len(_at(settings, path[:-1])) == 1):
                path = path[:-1]
            text = jsonc.delete(text, path)
        return text

    def is_blank(self, text: str) -> bool:
        return jsonc.bare(text) == text and self.load(text) in ({}, self._defaults)


class YamlHooks(Hooks):
    def load(self, text: str) -> dict[str, Any]:
        import yaml

        from shellguard.config import document

        document.compose(text, str(self.path))  # for its plain error messages
        try:
            return self._shaped(yaml.safe_load(text) or {})
        except yaml.YAMLError as error:
            raise ValueError(getattr(error, "problem", "invalid YAML")) from None

    def add(self, text: str) -> str:
        from shellguard.config import document, splice

        text += "" if text.endswith("\n") or not text else "\n"
        for keys, item in self.entries:
            items = [*(_at(self.load(text), keys) or ()), item]
            text = splice.append(text, document.compose(text, str(self.path)), keys, items)
        return text

    def remove(self, text: str) -> str:
        from shellguard.config import document, splice

        for keys, _ in self.entries:
            items = [item for item in _at(self.load(text), keys) or () if item]
            if any(gone := [is_ours(item) for item in items]):
                text += "" if text.endswith("\n") else "\n"
                kept = [item for item in items if not is_ours(item)]
                text = splice.remove(text, document.compose(text, str(self.path)), keys, gone, kept)
                # Keys that held nothing else go too.
                for depth in range(len(keys), 0, -1):
                    if _at(self.load(text), keys[:depth]) is None:
                        text = re.sub(rf"^{' +' * (depth > 1)}{keys[depth - 1]}: *\n", "", text, count=1, flags=re.M)
        return text


def _at(value: Any, path: jsonc.Path) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else value and value[key]
    return value


def _covers(found: Any, wanted: Any) -> bool:
    """Agents add fields of their own, and put the user's hooks into our group."""
    if isinstance(wanted, dict):
        return isinstance(found, dict) and all(_covers(found.get(key), item) for key, item in wanted.items())
    if isinstance(wanted, list):
        return isinstance(found, list) and all(any(_covers(one, item) for one in found) for item in wanted)
    return bool(found == wanted)
