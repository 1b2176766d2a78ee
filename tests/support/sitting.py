"""Driving the guard in this process."""

import os
import subprocess

from shellguard.approvals import queue
from shellguard.effects.model import Shell
from shellguard.guard import Caller, Guard, Request
from shellguard.session import Session


class Person(Caller):
    """Answers each ask with the next of these choices."""

    def __init__(self, *choices):
        self.choices, self.asked = list(choices), []

    def show(self, ask):
        self.asked.append(ask)
        if choice := self.choices.pop(0):
            queue.answer(ask.id, choice, "person")
        return True


class Sitting:
    """One session. `admit` only asks the guard; `run` also runs the line, so give it scratch paths alone."""

    def __init__(self, **settings):
        self.session = Session.start("test", os.environ)
        for name, value in settings.items():
            setattr(self.session, name, value)
        self.guard = Guard(self.session)

    def request(self, line):
        return Request(Shell(os.getcwd(), dict(os.environ)), line)

    def judge(self, line):
        return self.guard.judge(self.request(line))[0]

    def admit(self, line, caller=None):
        outcome = self.guard.admit(self.request(line), caller or Caller())
        if outcome.run:
            self.guard.finish(outcome.run)
        return outcome

    def run(self, line, caller=None):
        outcome = self.guard.admit(self.request(line), caller or Caller())
        assert outcome.allowed, outcome.message
        subprocess.run(["bash", "-c", line], check=True)
        return self.guard.finish(outcome.run)
