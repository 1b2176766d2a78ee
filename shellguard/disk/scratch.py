"""Places whose content nobody expects to last: temporary folders, caches, and agents' own state."""

import os
import re
from collections.abc import Iterable

from shellguard import places
from shellguard.disk.paths import within
from shellguard.disk.project import is_too_broad, temp_roots, work_tree

_CACHES = (
    ".cache/ Library/Caches/ .npm/ .node-gyp/ .yarn/berry/cache/ .local/share/pnpm/store/ .bun/install/cache/ "
    ".cargo/registry/ .cargo/git/ .cargo/.package-cache .cargo/.global-cache go/pkg/ .config/go/telemetry/ "
    ".m2/repository/ .gradle/caches/ .gradle/daemon/ .ccache/ .nuget/packages/ .conda/pkgs/ .zcompdump"
)
# Relative to the home; the sandbox backend keeps these writable.
AGENT_STATE = tuple(
    ".claude .claude.json .codex .gemini .cursor .hermes .openhands .aider .copilot .qwen .config/mini-swe-agent "
    ".config/opencode .local/share/opencode .local/state/opencode .local/share/claude .local/state/claude".split()
)
_HISTORIES = ".bash_history .zsh_history .python_history .node_repl_history .sqlite_history .viminf .lesshs .wget-hsts"
_CACHE = tuple(_CACHES.split())
_STATE = (*AGENT_STATE, *_HISTORIES.split())
_ON_THE_WAY = (".config", ".local", ".local/share", ".local/state")
_TRANSCRIPT = re.compile(r"/\.aider\.(?:chat\.history|input\.history|llm\.history|tags\.cache)")
_KERNEL = ("/dev/", "/proc/", "/sys/", "/run/user/", "/run/lock/")


class Scratch:
    """Tells scratch from work. A home or project is work wherever it lives, under /tmp too."""

    def __init__(self, projects: Iterable[str]) -> None:
        self.home = os.path.realpath(places.home())
        self._projects = [project for project in set(projects) if project and not is_too_broad(project)]
        self._temp = temp_roots()

    def is_temporary(self, path: str) -> bool:
        root = max((root for root in self._temp if within(path, root)), key=len, default=None)
        if root is None or path == root:
            return False
        for kept in (self.home, *self._projects):
            if within(kept, path) or (within(path, kept) and within(kept, root)):
                return False
        tree = work_tree(path)
        return tree is None or within(root, tree)

    def is_cache(self, path: str) -> bool:
        return self._in_home(path + "/", _CACHE)

    def is_bookkeeping(self, path: str) -> bool:
        """Whether programs write here as they run, unasked: caches, histories, transcripts, the kernel's files."""
        if path.startswith(_KERNEL) and not path.startswith("/dev/shm/"):
            return not self._in_project(path)
        if within(path, self.home) and path[len(self.home) + 1 :] in _ON_THE_WAY:
            return not os.path.lexists(path)
        return self._in_home(path + "/", _CACHE + _STATE) or _TRANSCRIPT.search(path) is not None

    def _in_home(self, path: str, starts: tuple[str, ...]) -> bool:
        return within(path, self.home) and path.startswith(starts, len(self.home) + 1) and not self._in_project(path)

    def _in_project(self, path: str) -> bool:
        return any(within(path, project) for project in self._projects)
