"""Secrets that a name gives away: variables, options, and fields of queries, forms, JSON and YAML.

The same `name = value` may be source code, where the value is an expression. So the less a field looks like
data, the more its value must look like a secret.
"""

import re
from collections.abc import Iterator

from shellguard.redact.names import Kind, is_placeholder, kind_of, looks_random
from shellguard.redact.span import Span

_HINTS = ("pass", "token", "key", "secret", "auth", "pw", "cred", "jwt", "cookie", "sig", "_pat=", "_dsn", "webhook")
_FIELD = (
    r"""(?<![\w.-])(?:(?P<option>--[\w-]{3,60}+)(?:(?:[ \t]|\\\n)++(?![-=])|["'],[ \t]*+(?=["'][^-]))"""
    r"""|(?P<name>[\w.-]{2,100}+)(?P<close>\\?["']\]?)?"""
    r"(?P<sign>[ \t]*+(?::=|=>|=(?![=~])|:(?![:/?+]))[ \t]*+))"
    r"(?:\$\{\w++:-(?=\w))?"  # a default in the shell is a value too
)
_QUOTED = (
    r'''\$?(?:"((?:[^"\\\n]|\\.)*+)"|\\"([^"\\\n]*+)\\"'''
    r"""|'((?:[^'\n]|'\\''|'"'"')*+)')"""
)
# In the shell a string goes on over lines, and a mistyped one may never end.
_OPEN = r"""'(?=[^\s,;)|&])([^']*+)|"(?=[^\s,;)|&])([^"]*+)"""
_BARE = r"""(?:[^\s"'`;&|<>()\\\x00-\x1f]|\\[^\r\n"nrt])++"""
_EXPRESSION = r"[-*&!]?[A-Za-z_][\w.]*+(?:[,\]}:]*$|[\[{])|[\[{]"
_SIGNED = ("key", "sig", "signature", "x-amz-signature", "x-goog-signature")


def find(text: str, lower: str) -> Iterator[Span]:
    if not any(hint in lower for hint in _HINTS):
        return
    done = 0
    for field in re.finditer(_FIELD, text):
        name = field["option"] or field["name"]
        kind = kind_of(name) or (Kind.MAYBE if name.lower() in _SIGNED and _in_query(field) else Kind.NONE)
        if not kind or field.start() < done:
            continue
        quoted = re.compile(_QUOTED).match(text, field.end())
        if not quoted and _is_shell(field, name) and _before(field)[-1:].strip() == "":
            quoted = re.compile(_OPEN).match(text, field.end())
        if quoted:
            start, end = quoted.span(quoted.lastindex or 0)
            secret = _is_secret_string(field, name, kind, text[start:end])
        elif bare := re.compile(_BARE).match(text, field.end()):
            start, end = bare.span()
            end -= field[0].endswith(":-") and bare[0].endswith("}")
            secret = _is_secret_word(field, name, kind, text[start:end], text[end : end + 40])
        else:
            continue
        value = text[start:end]
        is_path = kind < Kind.PASSWORD and re.match(r"~?\.{0,2}/", value) and not looks_random(value, 30)
        literal = _is_shell(field, name) and text[start - 1] == "'"
        if secret and not is_path and not is_placeholder(value, literal):
            done = end
            yield Span(start, end, kind is Kind.PASSWORD)
        elif len(value) > 200 and not quoted:  # reading it again from each name inside would be quadratic
            done = end


def _before(field: re.Match[str]) -> str:
    return field.string[max(0, field.start() - 40) : field.start()]


def _in_query(field: re.Match[str]) -> bool:
    return field["sign"] == "=" and _before(field).endswith(("?", "&"))


def _is_shell(field: re.Match[str], name: str) -> bool:
    """Whether this is written as only a variable, an option or a query is."""
    return bool(field["option"]) or field["sign"] == "=" and (name.isupper() or name[0] == "-" or _in_query(field))


def _echoes(name: str, value: str) -> bool:
    """A label or a constant that repeats its own name: `"password": "Password"`."""
    bare_name, bare_value = (re.sub(r"[\W_]", "", text).lower() for text in (name, value))
    return bare_name == bare_value or len(bare_value) > 8 and bare_name.endswith(bare_value)


def _is_secret_string(field: re.Match[str], name: str, kind: Kind, value: str) -> bool:
    if kind is Kind.MAYBE:
        return looks_random(value, 16)
    # The quote after `input("Password: ` closes a string. It does not open one.
    if re.match(r"[\s,)]|[;|&+] ", value):
        return False
    if _is_shell(field, name):
        return True
    if _echoes(name, value) or value.endswith((" ", ":")):
        return False
    if kind is Kind.TOKEN:
        is_json = (field["close"] or "").endswith('"') and ":" in field["sign"]
        return looks_random(value, 6) or is_json and len(value) > 2 and " " not in value
    # Words with spaces are a message, or a header whose scheme should stay readable.
    return " " not in value or kind is Kind.PASSWORD and bool(field["close"]) and not value[0].isupper()


def _is_secret_word(field: re.Match[str], name: str, kind: Kind, value: str, after: str) -> bool:
    if after.startswith("(") or len(value) < 3 and value.isalpha() and after.startswith(("'", '"')):
        return False  # a call, or the prefix of a string
    if name.lower().endswith("cookie") and ":" in field["sign"]:
        return False  # its values are masked one by one
    if kind is Kind.MAYBE:
        return looks_random(value, 16 if not name.isupper() else 10) and not re.search(r"\.[A-Za-z_]+$", value)
    if field["option"]:
        in_prose = value.isalpha() and re.match(r" (?:from|the|is|to|and|of|an?) ", after)
        return not (
            in_prose or value.startswith("id=") or value.isupper() and (kind_of(value) or value in name.upper())
        )
    expression = re.match(_EXPRESSION, value)
    before = _before(field)
    if _is_shell(field, name):
        return not (expression and (value.endswith(",") or before.endswith(("(", ", "))))
    if field["sign"] == "=":
        argument = value.endswith(",") or after.startswith(")") or before.endswith(("(", ", ", ",", "  ", "\t"))
        if expression and (argument or kind_of(value) and value.replace("_", "").replace(".", "").isalpha()):
            return looks_random(value.rstrip(","), 20)
        is_constant = kind is Kind.TOKEN and value.isalpha() and value.isupper()
        return not (argument or is_constant) or looks_random(value, 6)
    ends = re.match(r"""[ \t]*(?:$|[\r\n#]|\\[nr])|\\?["']""", after)
    if not ends or value.endswith((",", ":")) or "." in value and expression or _echoes(name, value):
        return looks_random(value, 20) and "." not in value
    if ":" in field["sign"] and "=" not in field["sign"]:
        if "-" in name and before.endswith(tuple("\"'")):
            return True  # a header
        is_type_or_name = re.fullmatch(r"(?:[A-Z][a-z]+)+|[a-z]+(?:[A-Z_][a-z]+)+|[\w.]*\[.*|[\[{].*", value)
        if kind >= Kind.KEY and field["sign"] != ":" and re.search(r"(?:^|\n)[ \t+-]*$", before):
            return not is_type_or_name
    return looks_random(value, 7) and not (kind_of(value) and len(value) < 12)
