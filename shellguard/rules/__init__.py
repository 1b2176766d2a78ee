"""Every built-in rule, as data: `data/FAMILY.toml` holds one table for each rule of that family."""

import os
import tomllib
from functools import cache

from shellguard.rules.rule import Level, Rule

_DATA = os.path.join(os.path.dirname(__file__), "data")


@cache
def family(name: str) -> dict[str, Rule]:
    with open(f"{_DATA}/{name}.toml", "rb") as file:
        tables = tomllib.load(file)
    rules = (
        Rule(
            id=f"{name}.{key}",
            name=table["name"],
            level=Level(table.get("level", "ask")),
            reason=table["reason"],
            safer=table["safer"],
            matches=tuple(table.get("matches", ())),
            passes=tuple(table.get("passes", ())),
            undoable=table.get("undoable", False),
            destructive=table.get("destructive", True),
            when=tuple(table.get("when", ())),
            unless=tuple(table.get("unless", ())),
            config=table.get("config", ""),
        )
        for key, table in tables.items()
    )
    return {rule.id: rule for rule in rules}


def get(id: str) -> Rule:
    return family(id.partition(".")[0])[id]


def every() -> list[Rule]:
    names = sorted(name.removesuffix(".toml") for name in os.listdir(_DATA))
    return [rule for name in names for rule in family(name).values()]
