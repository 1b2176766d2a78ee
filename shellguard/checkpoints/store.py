"""The way in: open the store, and begin a draft."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import BinaryIO

from shellguard import places
from shellguard.checkpoints import history, seal
from shellguard.checkpoints.budget import Outputs
from shellguard.checkpoints.draft import Draft, Gap
from shellguard.checkpoints.journal import Saved
from shellguard.checkpoints.objects import Objects, try_lock
from shellguard.checkpoints.seal import Sealed
from shellguard.checkpoints.usage import record_growth
from shellguard.config.schema import Checkpoints
from shellguard.errors import ShellguardError

__all__ = ["Draft", "Gap", "Sealed", "Store", "open_store"]

# When a draft's owner has died, changes up to this long after its last save count as the command's.
_GRACE_NS = 5_000_000_000


class Store:
    def __init__(self, folder: str, limits: Checkpoints) -> None:
        self.objects, self.limits = Objects(folder), limits

    def begin(self, *, label: str, cwd: str, project: str, session: str) -> Draft:
        return Draft(self.objects, self.limits, {"label": label, "cwd": cwd, "project": project, "session": session})

    def recover(self) -> None:
        """Seal the drafts whose process died."""
        if not self.objects.names("drafts") or not self.objects.exists():
            return
        # One at a time, so that nobody goes on while another is half way through the draft that they need.
        with self.objects.locked(alone=True, name="recover.lock"):
            for name, file, last_save in self._journals():
                if not try_lock(file.fileno()) or not os.fstat(file.fileno()).st_nlink:
                    continue
                saved = Saved.replay(file.read())
                # The owner may have died between writing the checkpoint and removing the journal.
                if "restores" in saved.head and not any(id[16:] == name[16:] for id in history.ids(self.objects)):
                    with self.objects.locked():
                        until = last_save + _GRACE_NS
                        sealed = seal.seal(self.objects, saved, Outputs(), when=last_save, trusted_until=until)
                    record_growth(self.objects, self.limits, saved.head["project"] if sealed else None)
                self.objects.remove(f"drafts/{name}")

    def catch_up(self, session: str, project: str | None, since: float) -> bool:
        """Make a checkpoint of what a command whose draft is still open has changed, as in `rm a; shellguard undo`."""
        journals = [(last_save, file.read()) for _, file, last_save in self._journals() if last_save > since * 1e9]
        for last_save, journal in sorted(journals, reverse=True):
            saved = Saved.replay(journal)
            head = saved.head
            if (
                "restores" in head
                and not head.get("restore")
                and (history.is_part_of(head["session"], session) or head["project"] == project)
            ):
                with self.objects.locked():
                    if seal.seal(self.objects, saved, Outputs(), when=last_save, early=True):
                        return True
        return False

    def _journals(self) -> Iterator[tuple[str, BinaryIO, int]]:
        for name in sorted(self.objects.names("drafts")):
            try:
                file = open(f"{self.objects.folder}/drafts/{name}", "rb")  # noqa: SIM115
            except FileNotFoundError:  # sealed just now
                continue
            with file:
                # File times lag the clock, and the draft cannot be older than its name.
                yield name, file, max(os.fstat(file.fileno()).st_mtime_ns, int(name[:16], 16))


def open_store(limits: Checkpoints) -> Store:
    return _open(str(places.state_dir()), limits)


@lru_cache(maxsize=16)
def _open(state: str, limits: Checkpoints) -> Store:
    store = Store(os.path.realpath(state) + "/checkpoints", limits)
    # One bad draft must not stop new checkpoints. Whatever lists or restores recovers again, and reports.
    with suppress(OSError, ShellguardError):
        store.recover()
    return store
