"""Host names that imitate others. Real names in any one script, or in the mixes that East Asia uses, pass."""

import unicodedata
from functools import lru_cache

_MIXES = (
    {"LATIN", "HAN", "HIRAGANA", "KATAKANA"},
    {"LATIN", "HAN", "BOPOMOFO"},
    {"LATIN", "HAN", "HANGUL"},
)
# Countries in whose languages a real word may consist only of letters that look like ASCII.
_AT_HOME = ("am", "az", "bg", "by", "gr", "il", "kg", "kz", "mk", "mn", "rs", "ru", "su", "tr", "ua")
# Where developers get code from: a name one accent or one digit away from these is no accident.
_KNOWN = (
    "github.com githubusercontent.com gitlab.com bitbucket.org google.com googleapis.com microsoft.com apple.com "
    "amazon.com amazonaws.com cloudflare.com docker.com python.org nodejs.org rustup.rs ubuntu.com debian.org"
).split()
_ALIKE = str.maketrans("01i", "oll")


@lru_cache(maxsize=256)
def is_lookalike(host: str) -> bool:
    """`host` is as `host_of` gives it."""
    labels = host.split(".")
    site = ".".join(labels[-2:])
    if site not in _KNOWN and _outline(site) in map(_outline, _KNOWN):
        return True
    at_home = labels[-1] in _AT_HOME or not labels[-1].isascii()
    return any(_imitates(label, at_home) for label in labels if not label.isascii())


def _outline(name: str) -> str:
    bare = "".join(letter for letter in unicodedata.normalize("NFD", name) if not unicodedata.combining(letter))
    return bare.translate(_ALIKE).replace("rn", "m")


def _imitates(label: str, at_home: bool) -> bool:
    from confusable_homoglyphs import categories, confusables

    scripts = categories.unique_aliases(label) - {"COMMON", "INHERITED"}
    if len(scripts) > 1 and not any(scripts <= mix for mix in _MIXES):
        return True
    twins = (confusables.confusables_data.get(letter, ()) for letter in label if not letter.isascii())
    # One letter for one: æ is not mistaken for "ae".
    return not at_home and all(any(len(twin["c"]) == 1 and twin["c"].isascii() for twin in each) for each in twins)
