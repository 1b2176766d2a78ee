"""Which SQL statements destroy data. Comments and strings are not statements."""

import re
from collections.abc import Iterator

from shellguard.effects.model import UNKNOWN, shown

LONGEST = 1 << 20
_SUSPECT = re.compile(r"(?i)(?<![a-z_])(drop|truncate|delete|update|replace)\b|(^|;)\s*\0")
_NOT_DATA = ("DEFAULT", "NOT", "CONSTRAINT", "INDEX", "KEY", "FOREIGN", "PRIMARY", "CHECK", "IDENTITY", "EXPRESSION")
_NOISE = ("IF", "NOT", "EXISTS", "ONLY", "FROM", "TABLE", "TEMP", "TEMPORARY", "LOW_PRIORITY", "IGNORE", "CONCURRENTLY")
_VERBS = ("DROP", "TRUNCATE", "DELETE", "UPDATE", "ALTER", "SELECT", "INSERT", "CREATE", "MERGE", "GRANT", "REVOKE")
# A statement that starts with one of these holds another further on.
_LEAD_INS = ("WITH", "BEGIN", "IF", "ELSE", "FOR", "DECLARE", "USE", "SET")


def dangers(text: str) -> Iterator[tuple[str, str]]:
    """The rule, and what would happen, for each destructive statement."""
    if not _SUSPECT.search(text):
        return
    if len(text) > LONGEST:
        yield "database.unreadable", ""
        return
    made = set()
    for words in _statements(text):
        upper = [word.upper() for word in words]
        if upper[0] in _LEAD_INS or upper[0] == "EXPLAIN" and "ANALYZE" in upper[:3]:
            at = next((at for at, word in enumerate(upper) if word in _VERBS), 0)
            words, upper = words[at:], upper[at:]
        verb = upper[0]
        names = [shown(word) for word in words[1:] if word.upper() not in _NOISE]
        name = names[0] if names else ""
        if verb == UNKNOWN and len(words) == 1:
            yield "database.unreadable", ""
        elif verb == "CREATE" and "TABLE" in upper[:4]:
            if upper[1:3] == ["OR", "REPLACE"]:
                yield "database.drop", f"replaces the table {''.join(names[2:3])}, with its data"
            elif "EXISTS" not in upper[:6]:
                made.add(name)
        elif len(words) < 2 or name == "()" or name in made and "," not in words:
            continue
        elif verb == "DROP":
            what = f"the table {name}" if "TABLE" in upper[:3] else " ".join(["the", name.lower(), *names[1:2]])
            yield "database.drop", f"drops {what}"
        elif verb == "ALTER" and any(
            a == "DROP" and b not in _NOT_DATA for a, b in zip(upper, upper[1:], strict=False)
        ):
            yield "database.drop", f"drops part of the table {name}, with its data"
        elif verb == "TRUNCATE":
            yield "database.truncate", f"empties the table {name}"
        elif verb == "DELETE" and _every_row(upper):
            yield "database.delete_all", f"deletes every row of {name}"
        elif verb == "UPDATE" and "SET" in upper and _every_row(upper):
            yield "database.update_all", f"changes every row of {name}"


def _every_row(words: list[str]) -> bool:
    if "WHERE" not in words:
        return True
    condition = " ".join(words[words.index("WHERE") + 1 :]).partition(" RETURNING ")[0]
    return any(re.fullmatch(r"TRUE|1|(\S+) = \1", part) for part in condition.split(" OR "))


def _statements(text: str) -> Iterator[list[str]]:
    """The words of each statement. What stands in brackets comes as a statement of its own, and leaves "()" behind."""
    from sqlparse import lexer, tokens

    stack: list[list[str]] = [[]]
    # MySQL runs what stands in /*! ... */.
    text = re.sub(r"/\*!\d*([^*]*)\*/", r" \1 ", text) + "\n;"
    for kind, value in lexer.tokenize(text):  # type: ignore[no-untyped-call]
        words = stack[-1]
        if kind in tokens.Comment or kind in tokens.Whitespace:
            continue
        if value == "(":
            words.append("()")
            stack.append([])
        elif value == ")" and len(stack) > 1:
            yield from filter(None, [stack.pop()])
        elif value == ";" or value.upper() == "GO":
            yield from filter(None, stack)
            stack = [[]]
        elif value.startswith("$") and kind in tokens.Literal and "DO" in map(str.upper, words[:1]):
            yield from _statements(re.sub(r"^\$\w*\$|\$\w*\$$", "", value))
        elif words and (value == "." or words[-1].endswith(".")):
            words[-1] += value
        else:
            words.extend(value.split() if kind in tokens.Keyword else [value])
