"""Secrets that only their place in a command gives away."""

import re
from collections.abc import Iterator

from shellguard.redact.names import Kind, is_placeholder, kind_of, looks_random
from shellguard.redact.span import Span

# A quote that ends a word closes a string around the whole command, as in: ssh host "mysql -pX"; next
_OPENS = r"(?:(?<=[\s=])|(?!.(?:[\s;&|)]|$)))"
_WORD = rf"""(?:\$\([^()\n]*+\)|[^\s"'\\;&|<>()`]|{_OPENS}(?:"(?:[^"\\]|\\[\s\S])*+"|'[^']*+')|\\.)++"""
_GAP = r"(?:[ \t]|\\\n)++"
_VALUE = rf"(?P<value>{_WORD})"
_PAIR = rf"(?P<pair>{_WORD})"  # user:password
_NAMED = rf"(?!set )(?P<name>[\w./:-]++){_GAP}(?:(?:--body|-b){_GAP})?(?!-){_VALUE}"
_P = rf"-p(?:{_GAP})?{_VALUE}"
# Programs, and the arguments of theirs that hold a secret.
_ARGUMENTS = {
    "mysql mariadb mysqldump mysqladmin mysqlimport mysqlsh 7z 7za unrar": rf"-p{_VALUE}",
    "sshpass": rf"(?:(?<=sshpass )|(?<=sshpass -v )){_P}",
    "mongo mongosh mongodump mongorestore login": _P,
    "curl": rf"(?:-[a-zA-Z]{{0,6}}[uU]|--user|--proxy-user)(?:=|{_GAP})?{_PAIR}|--oauth2-bearer{_GAP}{_VALUE}",
    "http https xh": rf"(?:-a|--auth)(?:=|{_GAP}){_PAIR}",
    "redis-cli valkey-cli": rf"(?:-a|--pass|AUTH){_GAP}{_VALUE}",
    "zip unzip sqlcmd bcp mosquitto_pub mosquitto_sub ipmitool": rf"-P(?:{_GAP})?{_VALUE}",
    "ldapsearch ldapmodify ldapadd ldapdelete": rf"-w{_GAP}{_VALUE}",
    "openssl": rf"(?:-k{_GAP}|pass:){_VALUE}",
    "keytool jarsigner": rf"-(?:src|dest)?(?:store|key)pass{_GAP}{_VALUE}",
    "ssh-keygen": rf"-[NP]{_GAP}{_VALUE}",
    "twine": _P,
    "htpasswd": rf"-[a-zA-Z]{{0,4}}b[a-zA-Z]{{0,4}}(?:{_GAP}{_WORD}){{1,3}}{_GAP}{_VALUE}",
    "set setenv config": rf"(?:(?<=set )|(?<=setenv )|(?<=config )|(?<=-[gx] )|(?<=-gx )|(?<=global )){_NAMED}",
    "secretsmanager": rf"--secret-string(?:=|{_GAP}){_VALUE}",
}
_PROGRAMS = {program: argument for programs, argument in _ARGUMENTS.items() for program in programs.split()}
_TAKES_INPUT = (
    r"--password-stdin|--with-token|--passphrase-fd|chpasswd|passwd --stdin|sudo -[a-z]?S|secret (?:set|put|create)"
)
_PIPED = (
    rf"""\b(?:echo|printf)(?:{_GAP}(?:-[ne]+|["']?%s(?:\\n)?["']?)(?=\s))?{_GAP}{_VALUE}"""
    rf"[ \t]*\|[^|;&\n]{{0,200}}?(?:{_TAKES_INPUT})"
)
_HERE = rf"(?:{_TAKES_INPUT})[^|;&\n<]{{0,200}}+<<<[ \t]*{_VALUE}"
_SQL = r"(?i)\b(?:identified (?:with \w+ )?by|(?:with|encrypted|login) password) +(?P<value>'[^'\n]*')"
_NETRC = r"\b(?:machine|login) \S+[ \t]+password (?P<value>\S+)"


def _span(found: re.Match[str]) -> Iterator[Span]:
    groups = found.groupdict()
    kind = kind_of(groups["name"]) if groups.get("name") else Kind.PASSWORD
    start, end = found.span("pair" if groups.get("pair") else "value")
    text = found.string
    if text[start] in "\"'" and text[end - 1] == text[start]:
        start, end = start + 1, end - 1
    if groups.get("pair"):
        user, _, password = text[start:end].partition(":")
        # Some services take a key as the user name.
        start, end = (
            (start, start + len(user)) if looks_random(user, 20) and len(password) < 2 else (end - len(password), end)
        )
    if kind > Kind.MAYBE and not is_placeholder(text[start:end], text[start - 1] == "'"):
        yield Span(start, end, kind is Kind.PASSWORD)


def find(text: str, lower: str) -> Iterator[Span]:
    for program in _PROGRAMS.keys() & re.findall(r"(?<![\w-])[\w-]++(?=[ \t])", text):
        for command in re.finditer(rf"(?<![\w-]){program}(?:{_GAP}(?:{_WORD}|[<>]&?)++)++", text):
            # Whole words are skipped, so that an option is not seen inside a quoted argument.
            for found in re.compile(rf"{_PROGRAMS[program]}|{_WORD}").finditer(text, *command.span()):
                if found.lastgroup:
                    yield from _span(found)
    patterns = [_PIPED, _HERE] if ("|" in text or "<<<" in text) and re.search(_TAKES_INPUT, text) else []
    if "password " in lower or "identified " in lower:
        patterns += [_SQL, _NETRC]
    for pattern in patterns:
        for found in re.finditer(pattern, text):
            yield from _span(found)
