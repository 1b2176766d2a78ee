"""The settings by their dotted names."""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass, replace
from functools import cache, reduce
from typing import Any, TypeVar, get_type_hints

from shellguard.config.schema import Config
from shellguard.errors import ConfigError
from shellguard.redact import redact, redact_words

Section = TypeVar("Section")


@cache
def types_of(section: Any) -> dict[str, Any]:
    hints = get_type_hints(section)
    return {field.name: hints[field.name] for field in fields(section)}


def _walk(section: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    for name, kind in types_of(section).items():
        yield prefix + name, kind
        if is_dataclass(kind):
            yield from _walk(kind, f"{prefix}{name}.")


@cache
def every() -> dict[str, Any]:
    """The type of each section and setting."""
    return dict(_walk(Config, ""))


def type_of(key: str) -> Any:
    if key not in every():
        from shellguard.config.unknown import suggestion

        meant = suggestion(key, every())
        raise ConfigError(f"there is no setting {key}" + (f"; did you mean {meant}?" if meant else ""))
    return every()[key]


def get(config: Config, key: str) -> Any:
    type_of(key)
    return reduce(getattr, key.split("."), config)


def put(section: Section, key: str, value: object) -> Section:
    """A copy with one setting changed."""
    name, _, rest = key.partition(".")
    return replace(section, **{name: put(getattr(section, name), rest, value) if rest else value})  # type: ignore[type-var]


def plain(value: Any, *, brief: bool = False, masked: bool = False) -> Any:
    """A setting as the lists, dicts and scalars that a file would hold.

    `brief` leaves out empty fields. `masked` redacts, for showing.
    """
    if is_dataclass(value):
        found = {name: plain(getattr(value, name), masked=masked) for name in types_of(value.__class__)}
        return {name: item for name, item in found.items() if item != ""} if brief else found
    if isinstance(value, tuple | list):
        if masked and all(isinstance(item, str) for item in value):
            return redact_words(value)
        return [plain(item, brief=True, masked=masked) for item in value]
    if isinstance(value, str) and masked:
        return redact(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value
