import os
import subprocess
import sys

import pytest

from shellguard import config
from shellguard.config import keys
from shellguard.config.schema import Allowed, Config, UserRule
from shellguard.errors import ConfigError
from tests.support.planted import GITHUB, PASSWORD
from tests.support.world import configure, put


def test_no_file_gives_the_defaults_without_importing_yaml():
    code = "import sys; from shellguard import config; config.load(None, '.'); print('yaml' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
    assert config.load() == Config()


@pytest.mark.parametrize(
    ("text", "key", "value"),
    [
        ("approvals:\n  mode: off\n", "approvals.mode", "off"),
        ("approvals:\n  mode: false\n", "approvals.mode", "off"),
        ("\ufeffapprovals:\r\n  mode: Manual\r\n", "approvals.mode", "manual"),
        ("---\napprovals: {timeout: '60'}\n---\n", "approvals.timeout", 60),
        ("approvals:\n  deny: git push*\n", "approvals.deny", ("git push*",)),
        ("approvals:\n  deny: |\n    a *\n    *b\n", "approvals.deny", ("a *", "*b")),
        ("approvals:\n  deny:\n  - yes\n  -\n  - 010\n", "approvals.deny", ("yes", "010")),
        ("approvals:\n  deny:\nsecurity:\ncheckpoints: {}\n", "approvals.deny", ()),
        ("approvals:\n  deny: git\xa0push*\n", "approvals.deny", ("git push*",)),
        ("# nothing\n", "approvals.mode", "smart"),
        ("approvals:\n  notify: say 'a b'\n", "approvals.notify", ("say", "a b")),
        ("approvals:\n  rules: [{match: a, action: block}, b]\n", "approvals.rules",
         (UserRule("a", "block"), UserRule("b"))),
        ("command_allowlist: [a, {line: b}]\n", "command_allowlist", (Allowed("a"), Allowed(line="b"))),
        ("checkpoints:\n  enabled: no\n", "checkpoints.enabled", False),
        ("checkpoints:\n  max_snapshots: 10_000\n", "checkpoints.max_snapshots", 10000),
        ("base: &b {timeout: 9}\napprovals:\n  <<: *b\n", "approvals.timeout", 9),
    ],
)  # fmt: skip
def test_files_as_people_write_them(home, text, key, value):
    configure(home, text)
    assert keys.get(config.load(), key) == value


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("approvals:\n  deny:\n    - *curl*\n", 3, "must be quoted"),
        ("approvals:\n  deny:\n    - *curl\n", 3, "must be quoted"),
        ("approvals:\n  deny:\n    - !rm x\n", 3, "must be quoted"),
        ("approvals:\n\tmode: manual\n", 2, "tab"),
        ("approvals:\n  mode: manual\n timeout: 3\n", 3, "indentation"),
        ("approvals:\n  mode:manual\n", 2, "space after"),
        (f'approvals:\n  deny: "{PASSWORD}\n  mode: off\n', 2, "quote is not closed"),
        ('approvals:\n  deny: "a\\d"\n', 2, "single quotes"),
        ("approvals:\n  mode: manul\n", 2, "did you mean manual"),
        (f"approvals:\n  mode: {PASSWORD}\n", 2, "one of smart, manual, off"),
        (f"approvals:\n  timeout: {PASSWORD}\n", 2, "number"),
        ("approvals:\n  timeout: -1\n", 2, "number"),
        ("approvals:\n  timeout: nan\n", 2, "number"),
        ("checkpoints:\n  max_snapshots: 0\n", 2, "above 0"),
        ("serve:\n  port: 70000\n", 2, "65535"),
        ("checkpoints:\n  enabled: [true]\n", 2, "one value"),
        ("checkpoints:\n  enabled: ture\n", 2, "true or false"),
        ("approvals:\n  deny: a\napprovals:\n  mode: off\n", 3, "already set on line 1"),
        ("approvals:\n  deny: a\n---\napprovals:\n", 4, "second YAML document"),
        ("aprovals:\n  deny: a\n", 1, "did you mean approvals?"),
        ("approvals:\n  denny: a\n", 2, "did you mean approvals.deny?"),
        ("approvals:\n  denylist: a\n", 2, "did you mean approvals.deny?"),
        ("approvals:\ndeny: a\n", 2, "did you mean approvals.deny?"),
        ("approvals:\n\xa0\xa0deny: a\n", 2, "did you mean approvals.deny?"),
        ("security:\n  write-safe-root: a\n", 2, "did you mean security.write_safe_root?"),
        ("security:\n  redact_secret: true\n", 2, "did you mean security.redact_secrets?"),
        ("approvals.mode: manual\n", 1, "nested"),
        ("command_allowlist:\n  - command: rm *\n    folder: tmp\n", 3, "an entry takes"),
        ("command_allowlist:\n  - command: rm *\n    under:\n", 3, "empty"),
        ("approvals:\n  rules:\n    - reason: why\n", 3, "needs `match`"),
        ("approvals:\n  deny:\n    -a *\n    -b *\n", 3, "own line"),
        ("approvals:\n  deny: a *, b *\n", 2, "own line"),
        ("approvals:\n  deny:\n    - a *\n      - b *\n", 3, "runs on"),
        ("approvals:\n  deny:\n    - \u201ca *\u201d\n", 3, "straight quotes"),
        ('a: b\nc: "\\UFFFFFFFF"', 2, "single quotes"),
        ("- a\n", 1, "key: value"),
        ("a: " + "[" * 900, 1, "nested too deeply"),
        ("a: b\n\x00", 2, "control character"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_broken_file_names_itself_the_line_and_the_cause(home, text, line, cause):
    path = configure(home, text)
    for _ in range(2):  # a cached failure is still a failure
        with pytest.raises(ConfigError) as caught:
            config.load()
        assert str(caught.value).startswith(f"{path}, line {line}: ")
        assert cause in str(caught.value)
        assert PASSWORD not in str(caught.value)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.symlink_to("gone"), "broken link"),
        (os.mkfifo, "not a regular file"),
        (lambda path: path.write_text("a: b", encoding="utf-16"), "UTF-8"),
        (lambda path: path.write_text("#" * 2_000_000), "larger than"),
    ],
)
def test_a_file_that_cannot_be_read_is_not_an_empty_one(home, spoil, cause):
    path = configure(home, "")
    path.unlink()
    spoil(path)
    with pytest.raises(ConfigError, match=cause):
        config.load()


def test_other_keys_draw_notes(home):
    configure(
        home, f"model: x\napprovals:\n  mcp_reload_confirm: true\n  mode: manual\ncolour: red\napi_key: {GITHUB}\n"
    )
    assert config.load().approvals.mode == "manual"
    assert [(note.line, note.harmless) for note in config.notes()] == [(1, True), (3, True), (5, False), (6, False)]
    assert "env-path" in config.notes()[3].text
    assert GITHUB not in str(config.notes())


def test_an_edit_applies_at_once_even_if_size_and_times_are_unchanged(home, monkeypatch):
    path = configure(home, "approvals: {timeout: 1}")
    first, frozen = config.load(), os.lstat(path)
    assert config.load() is first
    monkeypatch.setattr(os, "lstat", lambda _: frozen)
    monkeypatch.setattr(config.time, "time_ns", lambda: frozen.st_ctime_ns)
    path.write_text("approvals: {timeout: 2}")
    assert config.load().approvals.timeout == 2


def test_a_settled_file_is_not_read_again(home, monkeypatch):
    configure(home, "approvals: {timeout: 1}")
    put(home / "app/.shellguard.yaml", "approvals: {deny: a}")
    monkeypatch.setattr(config, "_TICK_NS", -1e10)
    first = config.load(None, f"{home}/app")
    monkeypatch.delattr(config.files, "read")
    assert config.load(None, f"{home}/app") is first


def test_profiles(home):
    configure(home, "approvals: {mode: off}")
    put(home / ".config/shellguard/profiles/work.yaml", "approvals: {timeout: 7}")
    assert (config.load("work").approvals.mode, config.load("work").approvals.timeout) == ("smart", 7)
    with pytest.raises(ConfigError, match="no profile wrok"):
        config.load("wrok")


def test_a_project_tightens(home):
    configure(home, "approvals: {mode: off, deny: a}\nsecurity: {website_blocklist: {enabled: no, domains: x.test}}")
    put(
        home / "app/.shellguard.yaml",
        "approvals: {mode: manual, deny: b, rules: c}\ntools: {disabled: cloud}\n"
        "security: {allow_private_urls: false, website_blocklist: {domains: y.test}}",
    )
    got = config.load(None, f"{home}/app")
    assert (got.approvals.mode, got.approvals.deny, got.approvals.rules) == ("manual", ("a", "b"), (UserRule("c"),))
    assert (got.tools.disabled, got.security.allow_private_urls) == (("cloud",), False)
    assert (got.security.website_blocklist.enabled, got.security.website_blocklist.domains) == (True, ("y.test",))
    assert config.notes(None, f"{home}/app") == []


def test_a_project_can_do_nothing_else(home):
    configure(home, "approvals: {mode: manual, deny: a}\nsecurity: {allow_private_urls: false}")
    put(
        home / "app/.shellguard.yaml",
        """
        approvals: {mode: off, deny: [], cron_mode: approve, notify: x, reviewer: {base_url: x}, permanent_allowlist: x}
        command_allowlist: "*"
        checkpoints: {max_snapshots: 1}
        terminal: {backend: docker}
        security: {allow_private_urls: true, protected_paths: x, unprotected_paths: x, write_safe_root: /,
          redact_secrets: false, tirith_path: x, website_blocklist: {enabled: false, shared_files: x}}
        """,
    )
    assert config.load(None, f"{home}/app") == config.load()
    assert sum("can only tighten" in note.text for note in config.notes(None, f"{home}/app")) == 16
