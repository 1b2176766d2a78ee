"""Hosts and addresses, read as network programs read them. Nothing here asks a resolver."""

import re
import unicodedata
from dataclasses import dataclass
from typing import TYPE_CHECKING

from shellguard.effects.model import Effect, Stream

if TYPE_CHECKING:
    from ipaddress import IPv4Address, IPv6Address

_AUTHORITY = re.compile(r"(?:[A-Za-z][\w+.-]*:/+)?(?:[^/?#]*@)?(\[[^\]/]*\]|[^/?#:\\]*)")


@dataclass(slots=True)
class Upload(Effect):
    """Content leaves for another machine. Its `files` may name folders."""

    url: str
    content: Stream


def host_of(url: str) -> str:
    """The host of a URL or of `user@host:path`, in one spelling: lower case, unescaped, punycode decoded."""
    found = _AUTHORITY.match(url.strip())
    host = found[1] if found else ""
    if host.startswith("["):
        host = host[1:-1].partition("%")[0]
    elif "%" in host:
        from urllib.parse import unquote

        host = unquote(host)
    if not host.isascii():
        host = unicodedata.normalize("NFKC", host).replace("\u3002", ".")
    host = host.lower().rstrip(".")
    return ".".join(map(_decode, host.split("."))) if "xn--" in host else host


def _decode(label: str) -> str:
    try:
        return label[4:].encode().decode("punycode") if label.startswith("xn--") and len(label) < 64 else label
    except UnicodeError:
        return label


def address_of(host: str) -> "IPv4Address | IPv6Address | None":
    """The address that a host spells out, in any notation: 2130706433, 0x7f.1 and ::ffff:7f00:1 are one."""
    if ":" not in host and not re.fullmatch(r"[0-9][0-9a-fx.]*", host):
        return None
    import socket
    from ipaddress import IPv4Address, IPv6Address

    try:
        if ":" not in host:
            return IPv4Address(socket.inet_aton(host))
        address = IPv6Address(host)
    except (OSError, ValueError):
        return None
    return address.ipv4_mapped or address


def is_loopback(host: str) -> bool:
    address = address_of(host)
    if address is None:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified
