"""Everything but the line that a verdict depends on."""

import os
from functools import cached_property

from shellguard.config.schema import Config, Mode
from shellguard.disk.scratch import Scratch
from shellguard.policy.loss import Survey
from shellguard.policy.protected import Protected, protected
from shellguard.session import Session


class Scene:
    def __init__(self, session: Session, config: Config, cwd: str, project: str) -> None:
        self.session, self.config, self.cwd, self.project = session, config, cwd, project

    @property
    def mode(self) -> Mode:
        return self.session.mode or self.config.approvals.mode

    @property
    def never_asks(self) -> str:
        """Why ordinary asks are waived, if they are."""
        return "yolo" if self.session.yolo else "mode off" if self.mode == "off" else ""

    @cached_property
    def scratch(self) -> Scratch:
        return Scratch((self.project, self.session.project))

    @cached_property
    def protected(self) -> Protected:
        return protected(self.config.security)

    @cached_property
    def safe_roots(self) -> list[tuple[str, ...]]:
        """The session's list and the config's. A write must fit each one that is set."""
        configured = tuple(
            os.path.realpath(os.path.join(self.session.project or self.project, os.path.expanduser(root)))
            for entry in self.config.security.write_safe_root
            for root in entry.split(os.pathsep)
            if root
        )
        return [roots for roots in (self.session.safe_roots, configured) if roots]

    def survey(self) -> Survey:
        return Survey(self.scratch, self.session.made)
