"""The user's list of blocked websites."""

import os
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import lru_cache

from shellguard import places
from shellguard.config.schema import WebsiteBlocklist
from shellguard.effects.network import address_of, host_of, is_loopback


class Domains:
    """A name covers itself and all below it; one with wildcards covers what it matches."""

    def __init__(self, entries: Iterable[str]) -> None:
        self._names: set[str] = set()
        self._globs: list[str] = []
        for entry in entries:
            name = _plain(host_of(entry) if "/" in entry or "?" not in entry else entry.lower())
            if "*" in name.removeprefix("*.") or "?" in name:
                self._globs.append(name)
            elif name:
                self._names.add(name)

    def covering(self, host: str) -> str | None:
        labels = _plain(host, www=True).split(".")
        tails = [".".join(labels[at:]) for at in range(max(len(labels) - 128, 0), len(labels))]
        named = (name for name in (*tails, *(f"*.{tail}" for tail in tails[1:])) if name in self._names)
        globbed = (glob for glob in self._globs if fnmatchcase(host, glob) or fnmatchcase(_plain(host), glob))
        return next(named, None) or next(globbed, None)


def entry_for(host: str, blocklist: WebsiteBlocklist) -> str | None:
    """The entry that blocks this host."""
    if not blocklist.enabled:
        return None
    lists = [_listed(blocklist.domains)]
    for path in _paths(blocklist):
        try:
            info = os.stat(path)
            lists.append(_shared(path, info.st_mtime_ns, info.st_size))
        except OSError:  # `warnings` reports it
            continue
    return next(filter(None, (domains.covering(host) for domains in lists)), None)


def warnings(blocklist: WebsiteBlocklist) -> list[str]:
    return [
        f"warning: the blocklist file {path} is missing or unreadable, so its sites are not blocked"
        for path in _paths(blocklist)
        if blocklist.enabled and not (os.path.isfile(path) and os.access(path, os.R_OK))
    ]


def _paths(blocklist: WebsiteBlocklist) -> list[str]:
    return [os.path.join(places.config_dir(), os.path.expanduser(path)) for path in blocklist.shared_files]


@lru_cache(maxsize=8)
def _listed(domains: tuple[str, ...]) -> Domains:
    return Domains(domains)


@lru_cache(maxsize=16)
def _shared(path: str, *_version: int) -> Domains:
    if not os.path.isfile(path):
        return Domains(())
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return Domains(_entries(file))


def _entries(lines: Iterable[str]) -> Iterator[str]:
    for line in lines:
        words = line.partition("#")[0].split()
        if len(words) > 1 and (":" in words[0] or words[0].replace(".", "").isdigit()):
            # A hosts file: an address, then names. Such files begin with the machine's own.
            yield from (
                word for word in words[1:] if "." in word and not is_loopback(word.removesuffix(".localdomain"))
            )
        else:
            yield from words


def _plain(host: str, www: bool = False) -> str:
    address = address_of(host)
    return str(address) if address else host.lstrip(".") if www else host.lstrip(".").removeprefix("www.")
