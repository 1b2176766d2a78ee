"""What would be lost if some files and folders went."""

import os
import stat
from collections.abc import Collection
from dataclasses import dataclass, field

from shellguard.disk.committed import is_committed, unpushed
from shellguard.disk.made import Made
from shellguard.disk.output import is_output, output_root
from shellguard.disk.paths import lineage, lstat
from shellguard.disk.project import work_tree
from shellguard.disk.scratch import Scratch

# A count, not a time, so that the verdict is the same on a busy machine.
MOST_ENTRIES = 20_000


@dataclass(slots=True)
class Loss:
    files: int = 0  # apart from build output and temporary files
    unique: list[str] = field(default_factory=list)  # files that exist nowhere else
    history: list[tuple[str, str]] = field(default_factory=list)  # a .git folder, and what only it holds
    size: int = 0  # of the unique files
    largest: tuple[int, str] = (0, "")
    cut_short: bool = False  # there was more than could be looked at

    def __bool__(self) -> bool:
        return bool(self.unique or self.history or self.cut_short)


class Survey:
    """Looks at the targets of one line, within one budget."""

    def __init__(self, scratch: Scratch, made: Made) -> None:
        self._scratch, self._made = scratch, made
        self._budget = MOST_ENTRIES
        self._output: dict[str, bool] = {}

    def loss(self, paths: Collection[str]) -> Loss:
        loss, listed = Loss(), set(paths)
        for path in dict.fromkeys(paths):
            folder = path.rpartition("/")[0]
            info = lstat(path)
            if info is None or any(place in listed for place in lineage(folder)):
                continue
            if self._scratch.is_temporary(path) or self._scratch.is_cache(path) or self._in_output(folder):
                continue
            self._visit(path, info, work_tree(folder), loss)
            if loss.cut_short:
                break
        return loss

    def _in_output(self, folder: str) -> bool:
        if folder not in self._output:
            self._output[folder] = output_root(folder, True) is not None
        return self._output[folder]

    def _visit(self, top: str, top_info: os.stat_result, top_tree: str | None, loss: Loss) -> None:
        waiting = [(top, top_info, top_tree)]
        while waiting:
            path, info, tree = waiting.pop()
            self._budget -= 1
            if self._budget < 0:
                loss.cut_short = not self._made.covers(top, top_info)
                return
            if is_output(path, is_dir := stat.S_ISDIR(info.st_mode)):
                continue
            if path.endswith("/.git"):
                # Unpushed history is named once, and stands for the committed files that go with it.
                if is_dir and not self._made.covers(path, info):
                    loss.history += [(path, what) for what in unpushed(path[:-5])]
            elif is_dir:
                tree = path if os.access(path + "/.git", os.F_OK) else tree
                try:
                    with os.scandir(path) as entries:
                        found = sorted(entries, key=lambda entry: entry.name, reverse=True)
                    waiting += [(entry.path, entry.stat(follow_symlinks=False), tree) for entry in found]
                except OSError:
                    loss.unique.append(path)
            elif stat.S_ISREG(info.st_mode) or stat.S_ISLNK(info.st_mode):
                loss.files += 1
                if not self._made.covers(path, info) and not (tree and is_committed(tree, path, info)):
                    loss.unique.append(path)
                    loss.size += info.st_size
                    loss.largest = max(loss.largest, (info.st_size, path))
