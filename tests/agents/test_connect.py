"""Agents' settings, before, while and after they are connected."""

import json
import os
import random
import tomllib

import pytest
import yaml

from shellguard import places
from shellguard.agents import NAMES, connect, jsonc
from shellguard.agents.probe import faults, probe
from shellguard.errors import ShellguardError
from tests.support.command_line import shellguard
from tests.support.connected import EVENTS, FILES
from tests.support.world import put

THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]}
SETTINGS = {"model": "größer", "hooks": {"PreToolUse": [THEIRS]}, "env": {"API_KEY": "hunter2"}}
SAVED = [
    ("claude", json.dumps(SETTINGS, indent=2, ensure_ascii=False) + "\n"),
    ("claude", json.dumps(SETTINGS, indent="\t")),
    ("claude", json.dumps(SETTINGS, separators=(",", ":"))),
    ("claude", "\ufeff" + json.dumps(SETTINGS, indent=4).replace("\n", "\r\n")),
    ("claude", '{ "hooks": { } }'),
    ("claude", '{"hooks": null,\r\n"a": 1}\n'),
    ("claude", ""),
    ("codex", json.dumps(SETTINGS, indent=2)),
    ("gemini", '// mine\n{\n  "url": "http://a//b", /* two\n lines */\n  "theme": "x" // why, "so"\n}\n'),
    ("gemini", "// nothing yet"),
    ("cursor", '{\n  "version": 1,\n  "hooks": {\n    "stop": [{ "command": "say done" }]\n  }\n}\n'),
    ("cursor", "{}"),
    ("openhands", json.dumps({"hooks": {"PreToolUse": [THEIRS]}}, indent=2)),
    ("openhands", json.dumps({"pre_tool_use": [THEIRS]}, indent=2)),
    ("hermes", "# mine\nmodel:\n  default: x  # why\nhooks: {}\nlast: 1"),
    ("hermes", "hooks:\r\n  pre_tool_call:\r\n  - command: lint  # theirs\r\n\r\n# end\r\n"),
    ("hermes", "hooks:\n    post_tool_call: [{command: lint}]\n    pre_tool_call:\n"),
]


def load(name, path):
    text = path.read_text(encoding="utf-8-sig")
    return (yaml.safe_load(text) if name == "hermes" else json.loads(jsonc.bare(text).strip() or "{}")) or {}


def contains(new, old):
    """Whether all that was there still is, in its order."""
    if isinstance(old, dict):
        keys = [key for key in old if old[key] is not None]
        return [key for key in new if key in keys] == keys and all(contains(new[key], old[key]) for key in keys)
    return new[: len(old)] == old if isinstance(old, list) else new == old


def everything(home):
    return {path for path in home.rglob("*") if "shellguard" not in path.parts[len(home.parts) :]}


@pytest.mark.parametrize(("name", "text"), SAVED)
def test_settings_are_kept_and_come_back_byte_for_byte(home, name, text):
    path = put(home / FILES[name], text)
    old = load(name, path)
    assert path in connect.connect(name)
    assert contains(load(name, path), old) and connect.connected() == [name]
    assert all(comment in path.read_text() for comment in ("// mine", "# why", "# theirs") if comment in text)
    assert "hunter2" not in (places.state_dir() / "connected.json").read_text()
    written = path.read_bytes(), path.stat().st_mtime_ns
    assert connect.connect(name) == [] and (path.read_bytes(), path.stat().st_mtime_ns) == written
    assert path in connect.disconnect(name)
    assert path.read_bytes() == text.encode() and connect.connected() == []


@pytest.mark.parametrize(("name", "text"), SAVED)
def test_later_changes_survive_a_disconnect(home, name, text):
    path = put(home / FILES[name], text)
    connect.connect(name)
    now = path.read_text(encoding="utf-8-sig")
    path.write_text(f"{now}later: 1\n" if name == "hermes" else jsonc.insert(now, (), {"later": 1}))
    connect.disconnect(name)
    assert load(name, path)["later"] == 1 and "agent.bash" not in path.read_text()
    assert all(word in path.read_text() for word in ("lint", "say done", "// why", "# end", "hunter2") if word in text)


@pytest.mark.parametrize("name", NAMES)
def test_what_was_made_is_removed(home, name):
    for folder in (".config", ".local/state"):
        (home / folder).mkdir(parents=True)
    before = everything(home)
    assert "is connected" in shellguard("connect", name).stdout
    assert "already connected" in shellguard("connect", name).stdout
    assert "is disconnected" in shellguard("disconnect", name).stdout
    assert everything(home) == before
    assert "was not connected" in shellguard("disconnect", name).stdout


def test_the_indentation_is_followed(home):
    path = put(home / FILES["claude"], json.dumps(SETTINGS, indent=4))
    connect.connect("claude")
    assert path.read_text() == json.dumps(json.loads(path.read_text()), indent=4)


def test_a_hook_that_the_user_put_in_our_group_stays(home):
    connect.connect("claude")
    settings = json.loads((path := home / FILES["claude"]).read_text())
    settings["hooks"]["PreToolUse"][0]["hooks"] += THEIRS["hooks"]
    path.write_text(json.dumps(settings))
    assert connect.connect("claude") == []
    connect.disconnect("claude")
    ((group,),) = json.loads(path.read_text())["hooks"].values()
    assert group["hooks"] == THEIRS["hooks"]


def test_a_config_that_hermes_has_written_anew(home):
    path = put(home / FILES["hermes"], "model: x\n")
    connect.connect("hermes")
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | {"later": 1}, width=40))
    assert connect.connected() == ["hermes"] and connect.connect("hermes") == []
    connect.disconnect("hermes")
    assert path.read_text() == "later: 1\nmodel: x\n"


def test_links_and_modes_stay(home):
    real = put(home / "dotfiles/claude.json", "{}\n")
    real.chmod(0o640)
    (home / ".claude").mkdir()
    (link := home / FILES["claude"]).symlink_to(real)
    connect.connect("claude")
    assert link.is_symlink() and "agent.bash" in real.read_text() and real.stat().st_mode & 0o777 == 0o640
    connect.disconnect("claude")
    assert link.is_symlink() and real.read_text() == "{}\n"


@pytest.mark.parametrize(
    ("name", "file", "text", "cause"),
    [
        ("claude", FILES["claude"], '{"a": 1,\n oops}', "line 2"),
        ("claude", FILES["claude"], "[]", "table of settings"),
        ("claude", FILES["claude"], '{"hooks": {"PreToolUse": {}}}', "hooks.PreToolUse is not a list"),
        ("claude", FILES["claude"], '{"hooks": []}', "hooks is not a table"),
        ("claude", FILES["claude"], "[" * 100_000, "JSON array"),
        ("codex", ".codex/config.toml", "model = ", "config.toml"),
        ("codex", ".codex/config.toml", "hooks = { state = {} }\n", "config.toml"),
        ("hermes", FILES["hermes"], "a: 1\n\tb: 2\n", "line 2"),
        ("hermes", ".hermes/shell-hooks-allowlist.json", "{", "allowlist"),
        ("opencode", FILES["opencode"], "export const mine = 1;\n", "not the plugin"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_file_is_refused_and_nothing_is_touched(home, name, file, text, cause):
    path = put(home / file, text)
    with pytest.raises(ShellguardError, match=cause):
        connect.connect(name)
    assert path.read_text() == text and list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(os.getuid() == 0, reason="root may write anything")
def test_a_read_only_file_is_refused(home):
    put(home / FILES["claude"], "{}").chmod(0o444)
    assert "read-only" in shellguard("connect", "claude", status=1).stderr


@pytest.mark.parametrize(
    ("name", "variable", "file"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", "settings.json"),
        ("codex", "CODEX_HOME", "hooks.json"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("hermes", "HERMES_HOME", "config.yaml"),
        ("openhands", "OH_PERSISTENCE_DIR", "hooks.json"),
        ("opencode", "XDG_CONFIG_HOME", "opencode/plugins/shellguard.js"),
    ],
)
def test_their_folder_variables_are_followed_and_remembered(home, monkeypatch, name, variable, file):
    monkeypatch.setenv(variable, str(home / "else where"))
    assert home / "else where" / file in connect.connect(name)
    monkeypatch.delenv(variable)
    assert connect.connected() == [name]
    connect.disconnect_all()
    assert not (home / "else where" / file).exists()


def test_one_broken_file_does_not_keep_the_others_connected(home):
    for name in ("claude", "gemini"):
        connect.connect(name)
    put(path := home / FILES["claude"], path.read_text() + "oops")
    with pytest.raises(ShellguardError, match="settings.json"):
        connect.disconnect_all()
    assert connect.connected() == ["claude"]


@pytest.mark.parametrize("name", NAMES)
def test_the_hook_of_another_installation_is_replaced(home, monkeypatch, name):
    with monkeypatch.context() as old:
        old.setattr("sys.executable", "/gone/bin/python")
        connect.connect(name)
    assert "connect " + name in probe(name) and "every command is refused" in probe(name)
    connect.connect(name)
    assert not any("/gone/" in path.read_text() for path in (home / FILES[name]).parent.iterdir())
    assert probe(name) is None
    connect.disconnect(name)
    assert not (home / FILES[name]).parent.exists()


def test_the_trust_of_a_later_codex_hook_moves_with_it(home):
    connect.connect("codex")
    hooks, config = home / FILES["codex"], home / ".codex/config.toml"
    hooks.write_text(jsonc.insert(hooks.read_text(), ("hooks", "PreToolUse"), [THEIRS]))
    config.write_text(f'{config.read_text()}\n[hooks.state."{hooks}:pre_tool_use:1:0"]\ntrusted_hash = "theirs"\n')
    assert connect.connect("codex") == []
    connect.disconnect("codex")
    states = tomllib.loads(config.read_text())["hooks"]["state"]
    assert states == {f"{hooks}:pre_tool_use:0:0": {"trusted_hash": "theirs"}}


@pytest.mark.parametrize(
    ("name", "file", "change", "why"),
    [
        ("claude", FILES["claude"], lambda text: text.replace("{", '{"disableAllHooks": true,', 1), "disableAllHooks"),
        ("claude", FILES["claude"], lambda text: text.replace("3600", "5"), "changed"),
        ("codex", ".codex/config.toml", lambda text: "", "does not trust"),
        ("codex", ".codex/config.toml", lambda text: text.replace("]\n", "]\nenabled = false\n", 1), "disabled"),
        ("codex", ".codex/config.toml", lambda text: text + "[features]\nhooks = false\n", "feature"),
        ("gemini", FILES["gemini"], lambda text: jsonc.insert(text, (), {"hooksConfig": {"enabled": False}}), "false"),
        ("gemini", ".gemini/trustedFolders.json", lambda text: '{"/": "DO_NOT_TRUST"}', "not a trusted folder"),
        ("hermes", ".hermes/shell-hooks-allowlist.json", lambda text: "{}", "no consent"),
        ("openhands", "app/.openhands/hooks.json", lambda text: "{}", "read instead"),
    ],
)
def test_a_hook_that_is_switched_off_is_reported(home, project, name, file, change, why):
    connect.connect(name)
    put(path := home / file, change(path.read_text() if path.exists() else ""))
    assert why in "".join(faults(name)) and connect.connected() == [name]


def test_the_command_lists_and_fails_for_a_dead_hook(home):
    assert "No agent is connected" in shellguard("connect").stdout
    put(home / FILES["claude"], '{"disableAllHooks": true}')
    assert "switched off" in shellguard("connect", "claude", status=1).stdout
    assert list(json.loads(shellguard("connect", "--json", status=1).stdout)["problems"]) == ["claude"]
    shellguard("disconnect", status=64)
    assert "Changed" in shellguard("disconnect", "--all").stdout


def test_openhands_gets_the_spelling_that_its_file_has(home):
    path = put(home / FILES["openhands"], json.dumps({"hooks": {"PreToolUse": [THEIRS]}}))
    connect.connect("openhands")
    assert list(json.loads(path.read_text())["hooks"]) == ["PreToolUse", *EVENTS["openhands"][1:]]


def test_json_edits_change_the_value_and_keep_every_comment():
    chance = random.Random(5)

    def gap():
        return chance.choice(["", " ", "\n  ", ' /* c, "]" */ ', " // c }\n"])

    for _ in range(300):
        items = [chance.choice([1, "a,]", {"b": [None]}, []]) for _ in range(chance.randrange(4))]
        inside = ",".join(gap() + json.dumps(item) + gap() for item in items) or gap()
        text = f'{gap()}{{{gap()}"list"{gap()}:{gap()}[{inside}]{gap()}}}{gap()}'
        added = jsonc.insert(text, ("list",), [{"new": [1]}])
        items.append({"new": [1]})
        assert json.loads(jsonc.bare(added)) == {"list": items}, text
        del items[(place := chance.randrange(len(items)))]
        removed = jsonc.delete(added, ("list", place))
        assert json.loads(jsonc.bare(removed)) == {"list": items}, added
        assert removed.count(" c") == text.count(" c")
