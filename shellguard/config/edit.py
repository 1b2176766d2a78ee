"""Changing the user's config file. A change is checked before it is written, and touches nothing else."""

import codecs
from collections.abc import Callable, Mapping
from dataclasses import is_dataclass
from typing import Any, get_origin

import yaml

from shellguard import places
from shellguard.config import document, files, keys, splice
from shellguard.config.reader import Reader
from shellguard.errors import ConfigError

Item = str | Mapping[str, object]
# The file's text and its nodes -> the new text, and the value that the setting must then have.
Change = Callable[[str, yaml.Node | None], tuple[str, Any]]


def set_value(profile: str | None, key: str, value: object) -> None:
    """A string is read as it would be in the file, so "60" does for a number."""
    wanted = _checked(key, value)
    _apply(profile, key, lambda text, root: (splice.put(text, root, key.split("."), keys.plain(wanted)), wanted))


def append(profile: str | None, key: str, item: Item) -> None:
    """Add to a list, unless the item is there."""
    entry = _entry(key, item)

    def change(text: str, root: yaml.Node | None) -> tuple[str, Any]:
        old = _current(profile, text, key)
        if entry in old:
            return text, old
        written = item if isinstance(item, str) else keys.plain(entry, brief=True)
        return splice.append(text, root, key.split("."), [*keys.plain(old), written]), (*old, entry)

    _apply(profile, key, change)


def remove(profile: str | None, key: str, item: Item) -> bool:
    """Take every copy of an item out of a list. False if there was none."""
    entry = _entry(key, item)

    def change(text: str, root: yaml.Node | None) -> tuple[str, Any]:
        old = _current(profile, text, key)
        kept = tuple(each for each in old if each != entry)
        if kept != old:
            text = splice.remove(text, root, key.split("."), [each == entry for each in old], keys.plain(kept))
        return text, kept

    return _apply(profile, key, change)


def replace(profile: str | None, old: bytes, new: bytes) -> None:
    """Put a whole new version in place of `old`, if it is valid and nobody changed the file meanwhile."""
    path = places.config_file(profile)
    Reader(str(path)).read(document.decode(new, str(path)))
    with files.locked():
        if files.read(path) != old:
            raise ConfigError(f"{path} was changed by something else meanwhile")
        files.write(path, new)


def _checked(key: str, value: object) -> Any:
    kind = keys.type_of(key)
    if is_dataclass(kind):
        raise ConfigError(
            f"{key} is a section; name one of its settings: {', '.join(keys.types_of(keys.type_of(key)))}"
        )
    node = yaml.compose(yaml.safe_dump(keys.plain(value), default_style='"'), yaml.SafeLoader)
    assert node is not None
    try:
        return Reader("").value(node, kind, key)
    except ConfigError as error:
        raise ConfigError(str(error).partition(": ")[2]) from None


def _entry(key: str, item: Item) -> Any:
    if get_origin(keys.type_of(key)) is not tuple:
        raise ConfigError(f"{key} is not a list")
    if not item:
        raise ConfigError(f"an item of {key} cannot be empty")
    return _checked(key, [item if isinstance(item, str) else dict(item)])[0]


def _current(profile: str | None, text: str, key: str) -> Any:
    return keys.get(Reader(str(places.config_file(profile))).read(text), key)


def _apply(profile: str | None, key: str, change: Change) -> bool:
    path = places.config_file(profile)
    with files.locked():
        data = files.read(path)
        old = document.decode(data, str(path)).replace("\r\n", "\n")
        if old and not old.endswith("\n"):
            old += "\n"
        new, wanted = change(old, document.compose(old, str(path)))
        if new == old:
            return False
        _verify(str(path), old, new, key, wanted)
        if b"\r\n" in data:
            new = new.replace("\n", "\r\n")
        encoded = new.encode("utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8")
        if len(encoded) > files.LARGEST:
            raise ConfigError(f"{path} would grow past 1 MB")
        files.write(path, encoded)
    return True


def _verify(path: str, old: str, new: str, key: str, wanted: Any) -> None:
    try:
        before = Reader(path).read(old)
    except ConfigError:
        before = Reader(path).read(new)  # the change may be the repair
    try:
        if Reader(path).read(new) == keys.put(before, key, wanted):
            return
    except ConfigError:
        pass
    raise ConfigError(f"{path}: {key} cannot be changed safely in this layout; use `shellguard config edit`")
