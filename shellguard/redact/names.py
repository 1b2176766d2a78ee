"""Which names announce a secret, and which values are plainly not one."""

import re
from enum import IntEnum
from functools import lru_cache


class Kind(IntEnum):
    """How surely a field with this name holds a secret."""

    NONE = 0
    MAYBE = 1  # SORT_KEY or STRIPE_KEY: only the value can tell
    TOKEN = 2  # a secret in a command, but parsers have tokens too
    KEY = 3
    PASSWORD = 4  # no part of it may be shown


_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_KEY_KINDS = "api|access|secret|private|signing|encryption|master|license|account|app|auth|subscription|service|session"
_TOKEN_KINDS = "access|refresh|auth|api|bearer|session|bot|id|private|oauth"
_ENDINGS = (
    (Kind.PASSWORD, r"(?:password|passwd|pass_?phrase|passcode|_pwd|sshpass|rediscli_auth)"),
    (Kind.KEY, rf"(?:(?:^|_)(?:{_KEY_KINDS})_?key(?:_base)?|apikey|(?:^|_)(?:{_TOKEN_KINDS})_?token|secret|key_data)"),
    (Kind.KEY, r"(?:^|_)authorization"),
    (Kind.TOKEN, r"(?:token|(?:^|_)(?:credentials?|creds|jwt|cookie))"),
    (Kind.MAYBE, r"(?:_key|(?:^|_)(?:auth|pass|pw|pat|dsn|secrets|webhook(?:_url)?|access_key_id|connection_string))"),
)
_INSIDE = r"(?:^|_)(?:password|passwd|secret|token|api_?key|private_key|access_key)_"
# A name that begins or ends like this is about a secret, and does not hold one.
_ABOUT = (
    r"^(?:no|is|has|use|needs?|requires?|ask|show|with|without|max|min|num|skip|allow|enable|disable)_|public_key"
    r"|_(?:files?|path|dir|url|uri|name|type|id|env|var|length|len|size|count|limit|ttl|timeout|expiry|stdin|cmd"
    r"|command|helper|field|header|prefix|pattern|re|regex|enabled|required|prompt|store|endpoint|arn|ref)$"
)
_NOT_VALUES = frozenset(
    "true false yes no on off null none nil undefined required optional string str bytes int bool boolean any "
    "text include omit same-origin inherit read write redacted bearer basic "
    "to is and or for in if the was not can option flag argument".split()
)


@lru_cache(4096)
def kind_of(name: str) -> Kind:
    words = "_".join(_WORDS.findall(name)).lower()
    if re.search(_ABOUT, words) and not words.endswith(("webhook_url", "access_key_id")):
        return Kind.NONE
    if name == "Pwd" or name.isupper() and words.endswith(("_pass", "_pw")):
        return Kind.PASSWORD
    for kind, ending in _ENDINGS:
        if re.search(ending + "$", words):
            return kind
    return Kind.MAYBE if re.search(_INSIDE, words) else Kind.NONE


def is_secret_name(name: str) -> bool:
    """Whether a variable or field of this name is likely to hold a secret."""
    kind = kind_of(name)
    return kind > Kind.MAYBE or kind is Kind.MAYBE and name.isupper()


def is_placeholder(value: str, literal: bool = False) -> bool:
    """Whether this stands for a value: a variable, a template, a keyword, or something already masked.

    A `literal` stood between the shell's single quotes, where a dollar sign may well begin a password.
    """
    if literal and re.match(r"\$[a-z]", value):
        return False
    return value.lower() in _NOT_VALUES or bool(
        re.match(
            r"""\$[({]|\$[A-Za-z_]\w*+(?![^\s/:"'$.\\-])|\$\d$|`|\{[{\w]*[}.\[(!]|\{\{|#\{|<[\w -]+>|%[(s]""", value
        )
        or re.fullmatch(r"[\W_]*|.{6}\.\.\..{4}|%\w+%|\[REDACTED\]", value)
    )


def looks_random(value: str, shortest: int = 12) -> bool:
    """Whether this is more like a generated string than a word, a name or a path."""
    if len(value) < shortest or not re.fullmatch(r"[\w+/=.~!@#%^&*:-]+", value, re.ASCII):
        return False
    changes = len(re.findall(r"\d[A-Za-z]|[A-Za-z](?=\d)", value))
    return changes >= 3 or changes > 0 and not re.search(r"[_./:]|[a-z]-[a-z]", value)
