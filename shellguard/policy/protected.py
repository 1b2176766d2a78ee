"""Which paths the write guard covers."""

import os
import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache

from shellguard import places
from shellguard.config.schema import Security
from shellguard.disk.paths import lineage, lstat, within


@dataclass(frozen=True, slots=True)
class Store:
    rule: str
    owners: tuple[str, ...] = ()  # globs for the names of the programs that may write it

    def is_owned_by(self, programs: tuple[str, ...]) -> bool:
        return any(fnmatchcase(program, owner) for program in programs for owner in self.owners)


def _keys(*owners: str) -> Store:
    return Store("guard.credentials", owners)


OWN = Store("guard.own_files", ("shellguard*",))
LISTED = Store("guard.protected_path")
ENV = Store("guard.env_file")
IN_HOME = {
    ".ssh": _keys("ssh", "ssh-*"),
    ".aws": _keys("aws", "aws-vault", "saml2aws"),
    ".kube": _keys("kubectl", "kubectx", "kubens", "kind", "minikube", "k3d", "aws", "eksctl", "gcloud*", "az", "oc"),
    ".gnupg": _keys("gpg*", "dirmngr", "keyboxd", "scdaemon"),
    ".netrc": _keys("heroku", "wandb"),
    ".git-credentials": _keys("git", "git-credential*"),
    ".claude/.credentials.json": _keys("claude*"),
    ".codex/auth.json": _keys("codex*"),
    ".gemini/oauth_creds.json": _keys("gemini*"),
    ".gemini/mcp-oauth-tokens.json": _keys("gemini*"),
    ".gemini/.env": _keys("gemini*"),
    ".config/cursor/auth.json": _keys("cursor*", "agent"),
    ".config/github-copilot": _keys("copilot*"),
    ".config/gh/hosts.yml": _keys("gh"),
    ".config/mini-swe-agent/.env": _keys("mini*"),
    ".local/share/opencode/auth.json": _keys("opencode*"),
    ".aider/oauth-keys.env": _keys("aider*"),
    **{f".hermes/{name}": _keys("hermes*") for name in ("auth.json", ".env", "mcp-tokens", "pairing")},
}
_SYSTEM = {"/etc/sudoers": _keys("visudo"), "/etc/sudoers.d": _keys("visudo", "dpkg", "rpm")}
# What tools must write as they work, and can make again.
_CACHE = re.compile(
    r"/\.?(?:ssh/(?:known_hosts[^/]*|(?:sockets|controlmasters?|agent)(?:/.*)?)"
    r"|aws/(?:sso|cli|login)(?:/cache(?:/.*)?)|kube/(?:http-)?cache(?:/.*)?)$"
)
_TEMPLATES = frozenset(("example", "examples", "sample", "template", "tmpl", "tpl", "dist", "defaults", "schema"))
_EDITOR_FILES = frozenset(("swp", "swo", "swx"))
ANY_HOME = re.compile(r"(?:/home/[^/]+|/Users/[^/]+|/root|/var/root|~)(?=/|$)")
_PLACE_VARIABLES = ("HOME", "SHELLGUARD_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME")


def is_env_file(name: str) -> bool:
    """Whether a file of this name holds a project's secrets, and is no template for one."""
    if not name.startswith(".env.") or name.rpartition(".")[2] in _EDITOR_FILES:
        return name == ".env"
    return _TEMPLATES.isdisjoint(name.lower().split("."))


class Protected:
    def __init__(self, security: Security) -> None:
        home = places.home()
        named = {f"{home}/{name}": store for name, store in IN_HOME.items()} | _SYSTEM
        own = (places.config_dir(), places.state_dir(), places.install_dir(), f"{home}/.local/bin/shellguard")
        named |= dict.fromkeys(map(str, own), OWN)
        self._listed, self._exempt = _globs(security.protected_paths), _globs(security.unprotected_paths)
        self._stores = {spelling: store for path, store in named.items() for spelling in _spellings(path)}
        self._above = {folder for path in self._stores for folder in lineage(path)} | {"/"}
        # A new link in any of these changes what is covered.
        self._watched = [home, *(path for path in named if os.path.isdir(path) and path != str(places.state_dir()))]
        self._stamp = self._read_stamp()

    def _read_stamp(self) -> list[int]:
        return [info.st_mtime_ns if (info := lstat(path)) else 0 for path in self._watched]

    def is_stale(self) -> bool:
        return self._stamp != self._read_stamp()

    def store_at(self, path: str) -> Store | None:
        """The store that `path` is, or is in. For a `.env` file, whether it exists is the caller's to ask."""
        store = next((self._stores[place] for place in lineage(path) if place in self._stores), None)
        if store is OWN:
            return store
        if store is None and (home := ANY_HOME.match(path)):
            inside = (place[1:] for place in lineage(path[home.end() :]))
            store = next((IN_HOME[name] for name in inside if name in IN_HOME), None)
        if store and _CACHE.search(path):
            store = None
        name = path.rpartition("/")[2]
        store = store or (LISTED if _matches(path, self._listed) else ENV if is_env_file(name) else None)
        if store is None and name == ".shellguard.yaml" and lstat(path):
            store = OWN
        return None if store and _matches(path, self._exempt) else store

    def store_below(self, folder: str) -> tuple[str, Store] | None:
        """A store that exists somewhere below this folder."""
        paths = [path for path in self._stores if within(path, folder)] if folder in self._above else []
        paths += [glob for glob in self._listed if within(glob, folder)]
        return next(((path, store) for path in paths if lstat(path) and (store := self.store_at(path))), None)

    def paths(self) -> list[str]:
        return [*self._stores, *self._listed]


def protected(security: Security) -> Protected:
    key = (security, *map(os.environ.get, _PLACE_VARIABLES))
    if _cached(*key).is_stale():
        _cached.cache_clear()
    return _cached(*key)


@lru_cache(maxsize=8)
def _cached(security: Security, *_places: str | None) -> Protected:
    return Protected(security)


def _spellings(path: str) -> set[str]:
    """The path, where it leads, and where the links in it lead: people keep these files in a dotfiles folder."""
    folder, _, name = path.rpartition("/")
    found = {path, f"{os.path.realpath(folder)}/{name}", os.path.realpath(path)}
    if path != str(places.install_dir()):
        try:
            with os.scandir(path) as entries:
                found.update(os.path.realpath(entry) for entry in entries if entry.is_symlink())
        except OSError:  # absent, or a file
            pass
    return {spelling for spelling in found if not spelling.startswith("/dev/")}


def _globs(patterns: tuple[str, ...]) -> list[str]:
    """A pattern that is not absolute holds in any folder."""
    full = (os.path.expanduser(pattern).removeprefix("./").removesuffix("/**").rstrip("/") for pattern in patterns)
    return [
        glob
        for pattern in full
        for glob in (
            {pattern, os.path.realpath(pattern)} if pattern[:1] == "/" else ["*/" + pattern.removeprefix("**/")]
        )
    ]


def _matches(path: str, globs: list[str]) -> bool:
    return any(place == glob or fnmatchcase(place, glob) for glob in globs for place in lineage(path))
