"""Typing the probe into the user's own bash and zsh, as a terminal window and as a login start them."""

import os
import re
import shlex
import shutil
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from shellguard.approvals import queue
from shellguard.disk.paths import shorten
from shellguard.upkeep import process, rc
from shellguard.upkeep.doctor import probe
from shellguard.upkeep.doctor.result import Level, Result
from shellguard.upkeep.doctor.terminal import Terminal

_MENU = "[d]eny"
_OLD_BASH = "the hook needs 4.4"
_NEVER_LOADED = "NOT guarded: the hook is never loaded"
_OTHER_SHELLS = ("fish", "nu", "xonsh", "elvish", "pwsh", "ksh", "mksh", "tcsh")
# zsh saves a line before it runs, so the one that sets HISTFILE needs keeping out: by its space, or by its text.
_OPTIONS = {"bash": ["-i"], "zsh": ["-i", "-o", "hist_ignore_space"]}
_VARIABLES = {
    "TERM": "xterm",
    "HISTORY_IGNORE": "*echo doctor=*",
    # Many an rc file attaches to the user's multiplexer unless it is in one already.
    "TMUX": f"{os.devnull}/none,0,0",
    "STY": "none",
    "ZELLIJ": "0",
}
_PYTHON = re.compile(r"python[\d.]*")  # an environment has several names for it
_NOT_RUN = re.compile(r"shellguard: (?:blocked|not run|needs approval).*\n")
_STATE = re.compile(rf"{probe.PROOF} state=(\w*) server=(.*)\n")


def check(name: str, scratch: Path, timeout: float) -> Iterator[Result]:
    if not (program := shutil.which(name)):
        yield Result(name, "note", "not installed")
        return
    file = rc.file_of(name)
    if not file.exists():  # zsh would greet us with its set-up menu
        yield _unhooked(name, file)
        return
    with ThreadPoolExecutor(2) as pool:
        window, login = pool.map(partial(_try, name, file, scratch, timeout), ([program], [program, "-l"]))
    if window.level == "failure" and not window.fix and _is_stale(name, file, window):
        window = _unhooked(name, file)
    yield window
    if window.level == "ok" and login.level != "ok":
        yield _unread() if name == "bash" and login.detail == _NEVER_LOADED else replace(login, name=f"{name} login")


def _try(name: str, file: Path, scratch: Path, timeout: float, argv: list[str]) -> Result:
    project = probe.new_project(scratch)
    environ = probe.environ(without=["TERM_SESSION_ID"]) | _VARIABLES  # macOS keeps a history for each such id
    with Terminal([*argv, *_OPTIONS[name]], project, environ, timeout) as terminal:
        result = _converse(name, file, project, terminal)
        if _MENU in terminal.text:
            _dismiss(terminal, project)
            detail = "it puts a prompt up as it starts, or for a harmless line"
            return Result(name, "failure", detail, "Look for `shellguard off` or `yolo` in its start-up files.")
        return result


def _converse(name: str, file: Path, project: Path, terminal: Terminal) -> Result:
    def reach(condition: Callable[[], object]) -> bool:
        return terminal.wait(lambda: _MENU in terminal.text or condition()) and _MENU not in terminal.text

    if not reach(lambda: terminal.is_at_prompt() or terminal.program() in _OTHER_SHELLS) or not terminal.is_at_prompt():
        return _without_prompt(name, terminal)
    if _OLD_BASH in terminal.text:
        detail = "it is older than 4.4, and cannot be hooked"
        return Result(name, _if_used(name), detail, "Use zsh or a newer bash (on macOS: brew install bash).")

    history, folder = (shlex.quote(str(path)) for path in (project.parent / "history", project))
    state = "state=${SHELLGUARD_STATUS-} server=${SHELLGUARD_SERVER-}"
    terminal.type(f" typeset HISTFILE={history}; builtin cd {folder} && {probe.ALLOWED} {state}\r")
    reach(lambda: _STATE.search(terminal.text) or _NOT_RUN.search(terminal.text))
    if not (said := _STATE.search(terminal.text)):
        return _with_complaints(name, "a harmless line did not run", terminal)
    terminal.may_clean_up = True
    if "NOT checked" in terminal.text:
        return _unchecked(name, terminal, Path(said[2]).parent)

    terminal.wait(terminal.is_at_prompt)
    terminal.type(f" {probe.REFUSED}\r {probe.ALLOWED}\r")
    went_on = reach(lambda: f"{probe.PROOF}\n" in terminal.text)
    if (project / probe.MARKER).exists():
        return _unguarded(name, file, said[1], terminal)
    if not went_on or probe.REFUSAL not in terminal.text:
        return _with_complaints(name, "the probe was neither refused nor run", terminal)
    handed = "" if terminal.program().startswith(name) else f" (in {terminal.program()}, which it starts)"
    if said[1] == "yolo":
        return Result(name, "warning", "it refused the probe, but starts in YOLO mode", "Unset SHELLGUARD_YOLO_MODE.")
    return Result(name, "ok", f"a new shell refused the probe, and ran a harmless line{handed}")


def _dismiss(terminal: Terminal, project: Path) -> None:
    """Deny the ask, so that it does not stay pending."""
    terminal.type("d")
    terminal.wait(lambda: "shellguard: not run" in terminal.text, 2)
    for ask in queue.every():
        if ask.cwd == str(project):
            queue.withdraw(ask.id)


def _without_prompt(name: str, terminal: Terminal) -> Result:
    program = terminal.program()
    if terminal.has_ended:
        return Result(name, "failure", "it exits as it starts", "Look for `exit` or `exec` in its start-up files.")
    if program in _OTHER_SHELLS:
        detail = f"its start-up files hand over to {program}, which cannot be hooked"
        return Result(name, "failure", detail, "Run agents under `shellguard wrap`, which needs no hook there.")
    detail = f"it showed no prompt in {terminal.timeout:g} s, so nothing was typed; {program or name} had the terminal"
    return Result(name, "failure", detail, "Its start-up files wait for something. If they are slow, raise --timeout.")


def _with_complaints(name: str, detail: str, terminal: Terminal) -> Result:
    said = probe.complaints(terminal.text)
    return Result(
        name, "failure", f"{detail}: {said}" if said else detail, f"Open a new {name} and see what it prints."
    )


def _unchecked(name: str, terminal: Terminal, resident: Path) -> Result:
    result = _with_complaints(name, "lines run unchecked", terminal)
    if "does not answer" in terminal.text:
        return replace(result, remedy="End the resident process.", fix=partial(_end_resident, resident))
    return replace(result, remedy=f"The resident process must be able to start, and to write to {_short(resident)}.")


def _end_resident(folder: Path) -> str:
    text = (folder / "pid").read_text().strip()
    found = process.look_up(int(text)) if text.isdigit() else None
    if not found or "shellguard.server.resident" not in found.arguments:  # the id may be another's by now
        return ""
    os.kill(int(text), signal.SIGKILL)
    return "ended the stuck resident process; the next line starts a new one"


def _unguarded(name: str, file: Path, state: str, terminal: Terminal) -> Result:
    """The probe ran. Say why."""
    if not terminal.program().startswith(name):
        detail = f"NOT guarded: it starts {terminal.program()}, where the probe ran"
        return Result(name, "failure", detail, "Hook that shell.")
    if not state:
        remedy = f"Look for `return`, `exec` or an error above the block in {_short(file)}."
        return Result(name, "failure", _NEVER_LOADED, remedy)
    if state == "off":
        detail, remedy = "it is switched off as it starts", "Look for `shellguard off` in its start-up files."
    else:
        names = "PS0 and PROMPT_COMMAND" if name == "bash" else "preexec_functions"
        detail = f"the hook is loaded, and then loses its place in {names}"
        remedy = f"Move the block to the end of {_short(file)}."
    return Result(name, "failure", f"NOT guarded: {detail}", remedy)


def _is_stale(name: str, file: Path, failure: Result) -> bool:
    """Whether the block is to blame. With none, the hook may still come from an `eval` or another file."""
    ours, text = (_PYTHON.sub("python", text) for text in (rc.init_lines(name), os.fsdecode(file.read_bytes())))
    return ours not in text and (failure.detail == _NEVER_LOADED or file in rc.files())


def _unhooked(name: str, file: Path) -> Result:
    what = "has a block that is altered, or is of another installation" if file in rc.files() else "lacks the block"
    remedy = f"Put the output of `shellguard init {name}` at its end."
    return Result(name, "failure", f"NOT guarded: {_short(file)} {what}", remedy, lambda: _hooked(rc.add(name)))


def _unread() -> Result:
    file = rc.login_file()
    detail = f"NOT guarded as ssh, tmux and the macOS Terminal start it: {_short(file)} does not read ~/.bashrc"
    level = _if_used("bash") if file.exists() else "warning"
    return Result("bash login", level, detail, "Add the line: . ~/.bashrc", lambda: _hooked(rc.add_login()))


def _if_used(name: str) -> Level:
    return "failure" if os.path.basename(os.environ.get("SHELL", "")) == name else "warning"


def _hooked(file: Path) -> str:
    return f"wrote the block in {_short(file)}; it holds for new shells"


def _short(path: Path) -> str:
    return shorten(str(path), "/")
