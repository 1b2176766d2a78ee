"""The files that agents take orders from."""

import os
import re
from collections import deque
from collections.abc import Iterator

_NAMES = re.compile(
    r"(?i)(?:agents?|claude|gemini|qwen|codex|skill|soul|conventions|warp|crush|\.?hermes|copilot-instructions)"
    r"(?:\.local|\.override)?\.md|\.(?:cursor|windsurf|cline|roo|kilocode)?rules|\.goosehints"
    r"|\.?mcp(?:_config|_settings)?\.json|claude_desktop_config\.json|opencode\.jsonc?|.*\.(?:mdc|instructions\.md)"
)
# Every document below these folders is read by some agent.
_FOLDERS = re.compile(
    r"/(?:\.(?:agents?|amazonq|augment|claude|clinerules|codex|continue|cursor|gemini|hermes|junie|kilocode|kiro"
    r"|opencode|roo|trae|windsurf)|\.github/(?:agents|chatmodes|instructions|prompts|skills))/"
)
_DOCUMENT = re.compile(r".*\.(?:md|txt)|settings(?:\.local)?\.json|hooks\.json|config\.toml")
_SKIPPED = frozenset((".git", "node_modules", ".venv", "venv", "__pycache__", ".cache", ".tox", "target", "worktrees"))
_IMPORT = re.compile(r"(?<!\S)@([\w./-]{1,200}\.\w+)")


class Finder:
    """Looks at no more than `most` names: the agents' own folders first, then the rest from the top down."""

    def __init__(self, root: str, most: int) -> None:
        self.root = root
        self.left = most
        self.missed: list[str] = []

    def __iter__(self) -> Iterator[str]:
        folders = deque([self.root])
        visited = {os.path.realpath(self.root)}
        while folders:
            if self.left <= 0:
                self.missed.append(f"{self.root} has too many files; its deepest folders were not searched")
                return
            folder = folders.popleft()
            # The root's own name counts, and the folders above it do not.
            is_theirs = bool(_FOLDERS.search(f"{folder[len(os.path.dirname(self.root)) :]}/"))
            for entry in self._entries(folder):
                if not os.path.isdir(entry) if entry.is_symlink() else not entry.is_dir():
                    if _NAMES.fullmatch(entry.name) or is_theirs and _DOCUMENT.fullmatch(entry.name):
                        yield entry.path
                elif entry.name in _SKIPPED:
                    continue
                elif not (is_theirs or entry.name.startswith(".")):
                    folders += [] if entry.is_symlink() else [entry.path]
                elif (real := os.path.realpath(entry)) not in visited:  # skills are often linked in
                    visited.add(real)
                    (folders.appendleft if is_theirs or folder == self.root else folders.append)(entry.path)

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(folder) as found:
                entries = sorted(found, key=lambda entry: entry.name)
        except OSError as error:
            self.missed.append(f"{folder}: {error.strerror}")
            return []
        self.left -= len(entries)
        return entries


def imports(path: str, text: str) -> list[str]:
    """The documents that an instruction file pulls in with `@docs/style.md`."""
    named = (os.path.normpath(os.path.join(os.path.dirname(path), name)) for name in _IMPORT.findall(text))
    return [each for each in named if _DOCUMENT.fullmatch(each) and os.path.isfile(each)]
