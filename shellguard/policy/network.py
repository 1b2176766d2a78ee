"""The addresses that a line would contact, and the code that it would fetch from them."""

import os
import re
from collections.abc import Iterator

from shellguard import rules
from shellguard.config.schema import Config
from shellguard.disk.paths import within
from shellguard.effects.model import Command, Fetch, FileChange, Opaque, Reading, known, shown
from shellguard.effects.network import address_of, host_of, is_loopback
from shellguard.policy import blocklist
from shellguard.policy.lookalike import is_lookalike
from shellguard.policy.verdict import Finding
from shellguard.session import Session

_METADATA = frozenset(
    (
        *("169.254.169.254", "169.254.170.2", "169.254.170.23", "169.254.0.23", "100.100.100.200", "168.63.129.16"),
        *(
            "192.0.0.192",
            "fd00:ec2::254",
            "fd00:ec2::23",
            "fd20:ce::254",
            "instance-data",
            "instance-data.ec2.internal",
        ),
        *("metadata", "metadata.google.internal", "metadata.goog", "metadata.tencentyun.com"),
    )
)
_PRIVATE_NAMES = (".local", ".internal", ".lan", ".home.arpa", ".localdomain")
# Public resolvers that answer with whatever address the name spells.
_SPELLED = re.compile(r"(\d+)[.-](\d+)[.-](\d+)[.-](\d+)\.(?:nip|sslip|xip)\.io$")
# A whole argument that is a URL, also as `--index=URL` or `name @ URL`.
_URL = re.compile(r"(?:--?[\w-]+=|[\w.\[\]-]+ ?@ ?)?([A-Za-z][\w+.-]*://\S+)")
_PROSE = ("-m", "-b", "-t", "--message", "--body", "--title", "--notes", "--description", "--homepage", "--grep", "-k")
_UNPACKERS = ("tar", "gtar", "bsdtar", "unzip", "7z")
_INTERPRETERS = ("sh", "bash", "zsh", "python", "node", "ruby", "perl")
_PROBES = ("ping", "ping6", "traceroute", "mtr", "nmap", "open", "xdg-open", "websocat", "grpcurl")


def findings(line: str, reading: Reading, config: Config, session: Session) -> Iterator[Finding]:
    said = set()  # a URL that is run as code comes twice: from what fetches it, and from what runs it
    for fetch in _fetches(reading):
        for finding in () if fetch.url.startswith("file:") else _judge(fetch, config):
            if not (fetch.executed and (finding.rule.id, fetch.url) in said):
                yield finding
            if not fetch.executed:
                said.add((finding.rule.id, fetch.url))
        if fetch.url.startswith("tcp:") and fetch.command.program.endswith("sh") and "-i" in fetch.command.argv:
            yield Finding(rules.get("network.remote_shell"), fetch.command)


def warnings(config: Config) -> list[str]:
    return blocklist.warnings(config.security.website_blocklist)


def _fetches(reading: Reading) -> Iterator[Fetch]:
    for effect in reading.effects:
        if isinstance(effect, Fetch):
            yield effect
        elif isinstance(effect, Opaque):  # a program that we cannot read may well contact a URL that it is given
            yield from _given(effect.command)
    yield from _unpacked_and_run(reading)
    for command in reading.commands:
        if command.program in _PROBES:
            yield from (Fetch(command, word) for word in command.argv[1:] if re.match(r"\w+://|[\w-]+\.[\w.-]+$", word))


def _unpacked_and_run(reading: Reading) -> Iterator[Fetch]:
    """A program that is not there yet, in a folder into which the line unpacks a download."""
    fetch, saved, unpacked = None, dict[str, str](), dict[str, str]()
    for effect in reading.effects:
        command = effect.command
        if isinstance(effect, Fetch):
            fetch = effect if command.program != "git" else fetch
        elif fetch and isinstance(effect, FileChange):
            if command is fetch.command:
                saved[effect.path] = fetch.url
            elif command.program in _UNPACKERS:
                named = [saved[path] for path in map(command.path, command.argv[1:]) if path in saved]
                for url in named or (command.stdin.urls if command.stdin else ()):
                    unpacked[effect.path] = url
        elif unpacked and isinstance(effect, Opaque) and command.argv:
            script = command.program.rstrip("0123456789.") in _INTERPRETERS
            word = "".join(command.argv[1:2]) if script else command.argv[0]
            if (script and word[:1] not in "-" or "/" in word) and not os.path.lexists(path := command.path(word)):
                yield from (Fetch(command, url, True) for folder, url in unpacked.items() if within(path, folder))


def _given(command: Command) -> Iterator[Fetch]:
    for before, word in zip(command.argv, command.argv[1:], strict=False):
        is_url = "://" in word and before not in _PROSE and word.partition("=")[0] not in _PROSE
        if is_url and (found := _URL.fullmatch(word)):
            yield Fetch(command, found[1])


def _judge(fetch: Fetch, config: Config) -> Iterator[Finding]:
    def finding(rule: str, detail: str) -> Finding:
        return Finding(rules.get(rule), fetch.command, shown(detail))

    host, security = host_of(fetch.url), config.security
    distrust = "over plain http" if fetch.url.lower().startswith(("http:", "ftp:", "tcp:")) else ""
    if address_of(host):
        distrust = "from a bare address"
    if entry := blocklist.entry_for(host, security.website_blocklist):
        distrust = "from a blocked site"
        yield finding("network.blocklist", f"contacts {host}, and {entry} is on the user's blocklist")
    if is_lookalike(host):
        distrust = "from a look-alike host"
        yield finding("content.lookalike_host", f"contacts {ascii(shown(host))[1:-1]}, which imitates another name")
    target = ".".join(spelled.groups()) if (spelled := _SPELLED.search(host[-64:])) else host
    is_metadata = str(address_of(target) or target) in _METADATA
    if is_metadata:
        yield finding("network.metadata", "")
    if not security.allow_private_urls and (is_metadata or _is_private(target, fetch.url)):
        yield finding("network.private", f"contacts {host}, and the user has ruled out private addresses")
    if fetch.piped_to_shell and distrust:
        yield finding("content.untrusted_pipe", f"pipes a download into a shell {distrust} ({host})")
    elif fetch.executed:
        yield finding("content.download_execute", f"runs code straight from {host}" if known(host) else "")


def _is_private(host: str, url: str) -> bool:
    if address := address_of(host):
        return not address.is_global
    # A name without a dot is found only on the local network; in s3://bucket it is no host at all.
    bare = bool(host) and known(host) and "." not in host and url.lower().startswith("http")
    return bare or is_loopback(host) or host.endswith(_PRIVATE_NAMES)
