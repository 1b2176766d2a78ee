"""Credential files that a line would print or send away."""

import os
import re
from collections.abc import Iterator

from shellguard import places, rules
from shellguard.config.schema import Config
from shellguard.disk.paths import shorten, within
from shellguard.effects.model import Command, Opaque, Printed, Reading, Stream, shown
from shellguard.effects.network import Upload, host_of, is_loopback
from shellguard.effects.options import parse
from shellguard.policy.protected import ANY_HOME, IN_HOME, is_env_file, protected
from shellguard.policy.verdict import Finding
from shellguard.rules.tools import FAMILY_OF
from shellguard.session import Session
from shellguard.text import listing

# Beyond what the write guard covers. These hold settings too, so they count only if a secret is in them.
SOMETIMES_SECRET = {".npmrc": "_auth|_password", ".pypirc": "password", ".docker/config.json": '"auth"|identitytoken'}
ALWAYS_SECRET = (
    ".pgpass", ".my.cnf", ".vault-token", ".cargo/credentials.toml", ".cargo/credentials", ".gem/credentials",
    ".config/gcloud/credentials.db", ".config/gcloud/access_tokens.db", ".config/gcloud/legacy_credentials",
    ".config/gcloud/application_default_credentials.json", ".azure/msal_token_cache.json", ".config/rclone/rclone.conf",
    ".terraform.d/credentials.tfrc.json", ".cache/huggingface/token", ".password-store",
)  # fmt: skip
_PUBLIC = re.compile(
    r"\.pub$|/\.ssh/(config(\.d/.*)?|known_hosts.*|authorized_keys2?|allowed_signers|rc)$|/\.aws/config$"
    r"|/\.gnupg/([^/]*\.conf|pubring\..*)$|/\.kube/(http-)?cache/"
)
_ANYWHERE = re.compile(r"/id_(rsa|dsa|ecdsa|ed25519)(_sk)?$|^/etc/g?shadow-?$|^/etc/ssh/ssh_host_\w+_key$")
_ENVIRONMENT = re.compile(r"/proc/[^/]+/environ")
_SUMMARIES = ("wc", "md5sum", "sha1sum", "sha256sum", "sha512sum", "shasum", "cksum")
_USERS = ("ssh-add", "ssh-keygen", "read", "source", ".", "pbcopy", "xclip", "wl-copy")
_COPIERS = ("aws", "gsutil", "gcloud", "s3cmd", "azcopy", "gh", "glab")


def findings(line: str, reading: Reading, config: Config, session: Session) -> Iterator[Finding]:
    for upload in _uploads(reading):
        host = host_of(upload.url)
        if names := [] if is_loopback(host) else _secrets(upload.content, upload.command, config, sent=True):
            yield Finding(rules.get("credentials.upload"), upload.command, shown(f"sends {listing(names)} to {host}"))
    for effect in () if session.person else reading.effects:
        if not isinstance(effect, Printed):
            continue
        if (names := _secrets(effect.stream, effect.command, config)) and not _is_consumed(effect.stream, reading):
            detail = shown(f"prints {listing(names)}, which puts secrets in the agent's transcript")
            yield Finding(rules.get("credentials.read"), effect.command, detail)


def _is_consumed(stream: Stream, reading: Reading) -> bool:
    """Whether it was piped to a program that uses it, as `docker login --password-stdin` does."""
    opaque = {id(effect.command) for effect in reading.effects if isinstance(effect, Opaque)}
    fed = (command for command in stream.producers if command.stdin and command.stdin.files)
    return any(id(each) in opaque or each.program in FAMILY_OF or each.program in _USERS for each in fed)


def _uploads(reading: Reading) -> Iterator[Upload]:
    yield from (effect for effect in reading.effects if isinstance(effect, Upload))
    for command in reading.commands:
        if command.program in _COPIERS and (upload := _copied(command)):
            yield upload


def _copied(command: Command) -> Upload | None:
    options = parse(command.argv[1:], "--exclude --include --profile --region")
    words = options.operands
    if words[:2] in (["gist", "create"], ["snippet", "create"], ["release", "upload"]):
        sources, target = words[2:] or ["-"], "a-code-host"
    elif re.match(r"[^/]+:", "".join(words[-1:])) and command.program not in ("gh", "glab"):
        sources, target = words[:-1], words[-1]
    else:
        return None
    if command.stdin and "-" in sources:
        return Upload(command, target, command.stdin)
    return Upload(command, target, Stream(files=tuple(command.path(word) for word in sources)))


def _secrets(stream: Stream, command: Command, config: Config, sent: bool = False) -> list[str]:
    """The credentials in a stream, by name."""
    names = [shorten(path, command.cwd) for path in dict.fromkeys(stream.files) if _is_secret(path, config, sent)]
    if sent and any(map(_prints_environment, stream.producers)):
        names.append("the environment")
    return [] if names and any(map(_hides_values, stream.producers)) else names


def _is_secret(path: str, config: Config, sent: bool) -> bool:
    if sent and _ENVIRONMENT.fullmatch(path):
        return True
    if not (sent and "\0" not in path or os.path.isfile(path) and os.path.getsize(path) or os.path.isdir(path)):
        return False
    return any(_holds_secrets(each, config, sent) for each in {path, os.path.realpath(path)})


def _holds_secrets(path: str, config: Config, sent: bool) -> bool:
    if _PUBLIC.search(path):
        return False
    store = protected(config.security).store_at(path)
    if is_env_file(os.path.basename(path)):
        return store is not None and not os.path.isdir(path)  # the user may exempt it, and it may be a virtualenv
    if store and store.rule == "guard.credentials" and not path.startswith("/etc/") or _ANYWHERE.search(path):
        return True
    found = ANY_HOME.match(path)
    home = os.path.realpath(places.home())
    home = home if within(path, home) or not found else found[0]
    if path == os.path.realpath(places.secrets_file()):
        return True
    if any(within(path, f"{home}/{name}") for name in ALWAYS_SECRET):
        return True
    if os.path.isdir(path):  # a search of a home prints little of it, but an upload sends it all
        return sent and any(
            within(f"{home}/{name}", path) and os.path.exists(f"{home}/{name}") for name in (*IN_HOME, *ALWAYS_SECRET)
        )
    if path.endswith((".pem", ".key")):
        return _contains(path, "PRIVATE KEY-----")
    return any(path.endswith("/" + name) and _contains(path, mark) for name, mark in SOMETIMES_SECRET.items())


def _contains(path: str, pattern: str) -> bool:
    if not os.path.isfile(path):
        return False
    try:
        with open(path, "rb") as file:
            return re.search(pattern.encode(), file.read(1 << 16)) is not None
    except OSError:
        return False


def _prints_environment(command: Command) -> bool:
    bare = all(word.startswith("-") for word in command.argv[1:])
    return bare and command.program in ("env", "printenv", "set", "export", "declare")


def _hides_values(command: Command) -> bool:
    """Whether only names, counts or digests come out of this command."""
    program, words = command.program, command.argv[1:]
    if program in ("grep", "egrep", "rg"):
        options = parse(words, "-e -f -m -A -B -C -g -t")
        pattern = options.value("-e") or "".join(options.operands[:1])
        names_only = options.has("-o") and re.fullmatch(r"\^(\[(\^[^]]*=[^]]*|[\w-]+)\]|\\?\w|[*+]|\\\+)+=?", pattern)
        return bool(names_only) or options.has("-q", "-c", "-l", "-L", "--quiet", "--count", "--files-with-matches")
    if program == "cut":
        options = parse(words, "-d -f --delimiter --fields")
        return (options.value("-d", "--delimiter"), options.value("-f", "--fields")) == ("=", "1")
    if program.endswith("awk"):
        return parse(words, "-F").value("-F") == "=" and set(re.findall(r"\$\w+", " ".join(words))) == {"$1"}
    if program == "sed":
        return any(re.match(r"s(.)=\.[*+]\$?\1[^&\\]*\1g?$", word) for word in words)
    return program in _SUMMARIES
