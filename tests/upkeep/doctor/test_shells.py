"""Doctor fails for each way to break a hook, and leaves the user's shells as they were."""

import os
import re
import shutil

import pytest

from shellguard import config, installation, places
from shellguard.approvals import queue
from shellguard.upkeep import rc
from shellguard.upkeep.doctor import mend, shells
from tests.support.shells import resident_pids
from tests.support.waiting import PATIENCE, eventually, is_running

both = pytest.mark.parametrize("shell", rc.SHELLS)


@pytest.fixture
def examine(scratch):
    return lambda shell, timeout=PATIENCE: list(shells.check(shell, scratch, timeout))


def edit(shell, before="", after="", change=str):
    file = rc.file_of(shell)
    file.write_text(f"{before}\n{change(file.read_text())}{after}\n")


def only(results, level):
    assert [result.level for result in results] == [level], results
    return results[0]


def settings(text):
    places.private_dir(places.config_dir())
    places.config_file(None).write_text(text)
    config.load()


@both
@pytest.mark.parametrize(
    "change",
    [
        lambda text: "",
        lambda text: re.sub(r"(?m)^", "# ", text),
        lambda text: re.sub(r"(?m)^(?!#)", "# ", text),
        lambda text: text.replace(str(places.hooks_dir()), "/moved/away"),
        lambda text: text.replace(str(installation.python()), "/gone/python").replace("key=", "key=0"),
    ],
    ids=["removed", "commented", "body commented", "hook files gone", "interpreter gone"],
)
def test_a_broken_block_fails_and_is_mended(shell, change, examine):
    edit(shell, "alias mine=true", change=change)
    results = examine(shell)
    assert only(results, "failure").fix
    assert mend(results) == [f"wrote the block in ~/.{shell}rc; it holds for new shells"]
    only(examine(shell), "ok")
    assert "alias mine=true" in rc.file_of(shell).read_text()


@both
def test_no_rc_file(shell, examine):
    rc.file_of(shell).unlink()
    assert "lacks the block" in only(examine(shell), "failure").detail


@pytest.mark.parametrize(
    ("shell", "before", "after", "cause"),
    [
        ("bash", "return", "", "never loaded"),
        ("zsh", "return", "", "never loaded"),
        ("bash", "if then", "", "never loaded"),
        ("bash", "exec bash --norc", "", "never loaded"),
        ("bash", "exec zsh -f", "", "starts zsh, where the probe ran"),
        ("bash", "exit", "", "exits as it starts"),
        ("bash", "", "PS0= PROMPT_COMMAND=", "loses its place"),
        ("zsh", "", "preexec_functions=() precmd_functions=() zshaddhistory_functions=()", "loses its place"),
        ("zsh", "", "__sg_preexec() { :; }", "loses its place"),
        ("bash", "", "__sg_become off", "switched off"),
        ("bash", "", "shellguard off", "puts a prompt up"),
        ("zsh", "", "shellguard off", "puts a prompt up"),
        ("bash", "export SHELLGUARD_WRAP=/ended", "", "a harmless line did not run"),
    ],
)
def test_the_rest_of_the_rc_file_breaks_the_hook(shell, before, after, cause, examine):
    edit(shell, before, after)
    result = only(examine(shell), "failure")
    assert cause in result.detail and result.remedy and not result.fix
    assert queue.every() == []


@pytest.mark.parametrize(
    ("shell", "before", "after"),
    [
        ("bash", "", "PS0="),
        ("zsh", "", "preexec_functions=() precmd_functions=()"),
        ("bash", "set -o vi -u; cd /", "alias cd=false"),
        ("zsh", "bindkey -v; setopt no_unset no_clobber; cd /", ""),
        ("bash", "exec zsh", ""),
        ("bash", '[ -z "$TMUX" ] && exec sleep 600', ""),
    ],
)
def test_what_does_not_break_it_passes(shell, before, after, examine):
    edit(shell, before, after)
    only(examine(shell), "ok")


@pytest.mark.parametrize(
    ("shell", "lost"), [("bash", "history.bash"), ("bash", "session.bash"), ("zsh", "transport.zsh")]
)
def test_one_hook_file_missing(shell, lost, examine, tmp_path):
    copy = shutil.copytree(places.hooks_dir(), tmp_path / "hooks", ignore=shutil.ignore_patterns(lost))
    edit(shell, change=lambda text: text.replace(str(places.hooks_dir()), str(copy)))
    only(examine(shell), "failure")


@both
def test_a_resident_that_cannot_start(shell, examine):
    (places.private_dir(places.state_dir()) / "run").write_text("in the way")
    assert "resident process cannot start" in only(examine(shell), "failure").detail


def test_a_stuck_resident_is_ended(examine):
    only(examine("bash"), "ok")
    (pid,), (bell,) = resident_pids(), places.state_dir().glob("run/*/io/bell")
    os.mkfifo(unheard := bell.with_name("unheard"))
    unheard.rename(bell)
    results = examine("bash")
    assert "does not answer" in only(results, "failure").detail
    assert "ended the stuck resident" in mend(results)[0]
    eventually(lambda: not is_running(pid))
    only(examine("bash"), "ok")


@pytest.mark.parametrize("shell, waits", [("bash", "cat"), ("zsh", "cat"), ("bash", "stty raw -echo; cat")])
def test_an_rc_file_that_hangs_gets_no_keys_and_is_ended(shell, waits, examine, home):
    edit(shell, f"trap '' HUP TERM; sh -c 'echo $$ >>~/pids; {waits} >>~/typed'")
    assert "no prompt in 1 s" in only(examine(shell, 1), "failure").detail
    assert not (home / "typed").exists() or not (home / "typed").read_text()
    for pid in (home / "pids").read_text().split() if (home / "pids").exists() else ():
        eventually(lambda pid=pid: not is_running(pid))


def test_a_shell_that_cannot_be_hooked_takes_over(examine, home):
    (home / "fish").symlink_to(shutil.which("bash"))
    edit("bash", "exec ~/fish --norc")
    assert "hand over to fish" in only(examine("bash"), "failure").detail


@pytest.mark.parametrize(("used", "level"), [("/bin/bash", "failure"), ("/bin/zsh", "warning")])
def test_a_profile_that_never_reads_bashrc(used, level, examine, home, monkeypatch):
    monkeypatch.setenv("SHELL", used)
    (home / ".bash_profile").write_text("umask 022\n")
    window, login = results = examine("bash")
    assert (window.level, login.name, login.level) == ("ok", "bash login", level)
    assert "~/.bash_profile does not read ~/.bashrc" in login.detail
    mend(results)
    only(examine("bash"), "ok")


def test_zlogin_breaks_the_hook(examine, home):
    (home / ".zlogin").write_text("preexec_functions=() precmd_functions=() zshaddhistory_functions=()\n")
    assert [(one.name, one.level) for one in examine("zsh")] == [("zsh", "ok"), ("zsh login", "failure")]


@pytest.mark.parametrize(
    ("shell", "lines"),
    [
        ("bash", "HISTFILE=~/history HISTCONTROL=; PROMPT_COMMAND='history -a'"),
        ("bash", "HISTFILE=~/history; shopt -s histappend"),
        ("zsh", "HISTFILE=~/history SAVEHIST=99 HISTORY_IGNORE=ls; setopt share_history"),
        ("zsh", "HISTFILE=~/history SAVEHIST=99; setopt inc_append_history no_hist_ignore_space"),
    ],
)
def test_history_stays_as_it_was(shell, lines, examine, home):
    (home / "history").write_text("earlier\n")
    edit(shell, lines)
    only(examine(shell), "ok")
    assert (home / "history").read_text() == "earlier\n"


@pytest.mark.parametrize(
    "text", ["approvals: {mode: manual}", "approvals: {mode: off}", "security: {write_safe_root: /x}"]
)
def test_the_probe_holds_in_every_mode(text, examine):
    settings(text)
    only(examine("bash"), "ok")


def test_yolo_from_an_rc_file(examine):
    edit("zsh", "SHELLGUARD_YOLO_MODE=1")
    assert "YOLO" in only(examine("zsh"), "warning").detail


def test_a_shell_that_is_not_installed(examine, monkeypatch, home):
    monkeypatch.setenv("PATH", str(home))
    only(examine("zsh"), "note")
