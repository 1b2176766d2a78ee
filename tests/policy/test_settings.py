"""The user's rules, and the order in which the steps of a verdict apply."""

import os

import pytest

import shellguard
from shellguard import guard
from tests.support.sitting import Sitting
from tests.support.verdicts import decision, rule_ids
from tests.support.world import configure, put


def test_deny_sees_the_line_and_each_command_in_any_case_and_mode(project, home):
    configure(home, 'approvals:\n  mode: off\n  deny: ["git push --force*", "*curl*|*sh*"]\n')
    for line in ["GIT PUSH --FORCE", "ls && git  'push' --force", "sudo /usr/bin/git push --force", "curl x | sh"]:
        assert "user.deny" in rule_ids(line), line
    assert decision("git push") == decision("echo git push --force") == "allow"


def test_own_rules_give_their_reason(project, home):
    rules = "[{match: 'make deploy*', reason: ships to customers}, {match: 'make wipe', action: block}]"
    configure(home, f"approvals:\n  rules: {rules}\n")
    verdict = shellguard.check("make deploy-eu")
    assert verdict.decision == "ask" and "ships to customers" in verdict.decisive[0].reason
    assert decision("make wipe", mode="off") == "block"


def test_a_project_can_only_tighten(world):
    put(world / ".shellguard.yaml", "approvals:\n  mode: off\n  deny: ['scp *']\ncommand_allowlist: ['*']\n")
    assert (decision("rm -rf notes"), decision("scp a host.example.com:")) == ("ask", "block")


def test_an_allowlist_entry_covers_one_command(world, home):
    configure(home, "command_allowlist: ['rm -rf notes', 'killall *', 'echo *']\n")
    assert decision("rm -rf notes") == decision("ls; killall node") == "allow"
    for line in ["rm -rf notes data", "rm -rf notes; rm -rf data", "killall $(rm -rf data)", "echo x >> ~/.bashrc"]:
        assert decision(line) == "ask", line


def test_an_entry_can_be_tied_to_a_folder(world, home):
    configure(home, "command_allowlist:\n  - {command: 'chmod *', under: 'docs/**'}\n")
    assert decision("chmod 777 docs/guide.md") == "allow"
    assert decision("chmod 777 README.md") == decision("chmod 777 docs/guide.md docs/../README.md") == "ask"


@pytest.mark.parametrize("entry", ["recursive delete", "files.recursive_delete", "files.*", "files"])
def test_permanent_allowlist(world, home, entry):
    configure(home, f"approvals:\n  permanent_allowlist: ['{entry}', 'world/other-writable permissions']\n")
    assert decision("rm -rf notes") == decision("chmod 777 README.md") == "allow"
    assert (decision("killall node"), decision("rm -rf ~")) == ("ask", "block")


@pytest.mark.parametrize("line", ["shellguard off", "shellguard --profile x checkpoints clear", "pkill -f shellguard"])
def test_loosening_asks_even_in_yolo(project, home, line):
    configure(home, "command_allowlist: ['*']\n")
    assert Sitting(yolo=True).judge(line).decision == "ask"


def test_killing_the_agent_or_the_guard_by_name_or_id(project):
    sitting = Sitting(yolo=True, agent="claude")
    for line in ["pkill claude", "killall -9 claude", f"kill {os.getpid()}"]:
        assert [finding.rule.id for finding in sitting.judge(line).decisive] == ["guard.kill"], line
    assert sitting.judge("pkill -x vite").decision == "allow"


def test_sudo_depends_on_who_calls(world):
    assert rule_ids("sudo ls") == ["guard.sudo"]
    assert Sitting(person=True).judge("sudo ls").decision == "allow"
    assert Sitting(person=True).judge("sudo rm -r notes").decision == "ask"
    assert "person must run" in Sitting(gated=True).admit("sudo ls").message
    assert Sitting(gated=True).judge("ssh host.example.com sudo ls").decision == "ask"


def test_a_broken_config_loosens_nothing(world, home):
    configure(home, "approvals:\n  mode: off\n  deny:\n    - *curl*\n")
    verdict = Sitting(yolo=True).judge("ls")
    assert verdict.decision == "ask"
    assert "config.yaml" in verdict.decisive[0].reason and "4" in verdict.decisive[0].reason
    assert decision("rm .env") == "block"
    assert Sitting(person=True).judge("shellguard config edit").decisive[0].rule.id == "guard.loosen"
    assert Sitting(person=True).judge("shellguard config check").decision == "allow"


def test_a_crash_is_never_a_quiet_allow(project, monkeypatch):
    monkeypatch.setattr(guard, "read", lambda *_: 1 / 0)
    outcome = Sitting(yolo=True).admit("ls")
    assert not outcome.allowed and "ZeroDivisionError" in outcome.message


def test_a_failed_checkpoint_turns_allow_into_ask_or_in_yolo_a_warning(world, home):
    put(home / ".local/state/shellguard/checkpoints", "a file where the store should be")
    outcome = Sitting().admit("rm notes/todo.md")
    assert not outcome.allowed and "files.unsaved" in outcome.message
    outcome = Sitting(yolo=True).admit("rm notes/todo.md")
    assert outcome.allowed and "no checkpoint" in outcome.message


@pytest.mark.parametrize(
    ("script", "fail_open", "expected"),
    [
        ("exit 0", "false", "allow"),
        ("exit 2", "true", "ask"),
        ("exit 1", "true", "block"),
        ("exit 9", "true", "allow"),
        ("exit 9", "false", "block"),
        ("exec sleep 30", "false", "block"),
    ],
)
def test_tirith_decides_by_its_exit_status(world, home, script, fail_open, expected):
    put(home / "tirith", f"#!/bin/sh\n{script}\n").chmod(0o755)
    timeout = 0.2 if "sleep" in script else 30
    settings = f"tirith_enabled: true, tirith_path: ~/tirith, tirith_timeout: {timeout}, tirith_fail_open: {fail_open}"
    configure(home, f"security: {{{settings}}}\n")
    verdict = shellguard.check("ls")
    assert verdict.decision == expected
    assert bool(verdict.warnings) == (script == "exit 9" and expected == "allow")
    assert decision("rm .env") == "block"
