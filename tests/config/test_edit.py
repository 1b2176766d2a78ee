import random
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from shellguard import config, places
from shellguard.config import edit, secrets
from shellguard.config.schema import Allowed
from shellguard.errors import ConfigError
from tests.support.world import configure, put

FILE = """\
# Mine.
approvals:
    mode: smart      # for now
    deny:
    # the first
    - 'a *'   # why
    - b

# The store.
checkpoints: {enabled: yes}
security:   # empty
"""


@pytest.mark.parametrize(
    ("change", "key", "value", "old", "new"),
    [
        (edit.set_value, "approvals.mode", "manual", "smart ", "manual "),
        (edit.set_value, "approvals.timeout", "60", "- b\n", "- b\n    timeout: 60\n"),
        (edit.set_value, "checkpoints.max_snapshots", 5, "yes}", "yes, max_snapshots: 5}"),
        (edit.set_value, "security.redact_secrets", False, "empty\n", "empty\n  redact_secrets: false\n"),
        (edit.set_value, "serve.port", 1, "empty\n", "empty\nserve:\n  port: 1\n"),
        (edit.append, "approvals.deny", "*c", "- b\n", '- b\n    - "*c"\n'),
        (edit.append, "approvals.deny", "b", "", ""),
        (edit.append, "command_allowlist", {"line": "x", "project": "/p"}, "empty\n",
         "empty\ncommand_allowlist:\n  - line: x\n    project: /p\n"),
        (edit.remove, "approvals.deny", "b", "    - b\n", ""),
        (edit.remove, "approvals.deny", "absent", "", ""),
    ],
)  # fmt: skip
@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_only_the_value_changes(home, change, key, value, old, new, start, end):
    path = configure(home, start + FILE.replace("\n", end))
    change(None, key, value)
    assert path.read_bytes().decode() == start + FILE.replace(old, new).replace("\n", end)


@pytest.mark.parametrize(
    "start",
    ["", "# note", "---\n# note\n", "{} # note\n", "command_allowlist: [] # note\n", "command_allowlist: one # note\n",
     "command_allowlist: [\n  one, # note\n  two,\n]\n", "command_allowlist:\n- |\n  one\n\n# note\nserve: ~\n",
     "  command_allowlist:\n    -\n      line: one\n    -\n  # note\n"],
)  # fmt: skip
def test_any_text_survives_any_order_of_edits_in_any_layout(home, start):
    path, rng = configure(home, start), random.Random(start)
    pieces = [
        "rm",
        " ",
        "*",
        ": ",
        " #",
        "'",
        '"',
        "\\",
        "\n",
        "\t",
        "\x1b",
        "é",
        "\u2028",
        "\x85",
        "\udcff",
        "null",
        "-",
    ]
    expected = list(config.load().command_allowlist)
    for _ in range(25):
        if expected and rng.random() < 0.4:
            assert edit.remove(None, "command_allowlist", vars(expected.pop(rng.randrange(len(expected)))))
        else:
            text = "".join(rng.choices(pieces, k=rng.randint(1, 5)))
            item = rng.choice([text, {"line": text, "project": "/a b"}])
            edit.append(None, "command_allowlist", item)
            entry = Allowed(item) if item is text else Allowed(**item)
            expected += [entry] * (entry not in expected)
        assert list(config.load().command_allowlist) == expected
    assert ("# note" in path.read_text()) == bool(start)


def test_a_link_and_a_mode_stay(home):
    real = put(home / "dotfiles/guard.yaml", FILE)
    real.chmod(0o640)
    link = configure(home, "")
    link.unlink()
    link.symlink_to(real)
    edit.set_value(None, "approvals.mode", "off")
    assert link.is_symlink() and stat.S_IMODE(real.stat().st_mode) == 0o640
    assert config.load().approvals.mode == "off"
    assert list(real.parent.iterdir()) == [real]


@pytest.mark.parametrize(
    ("text", "key", "value", "cause"),
    [
        (FILE, "approvals.mode", "loose", "must be one of"),
        (FILE, "approvals.mod", "off", "did you mean approvals.mode"),
        (FILE, "approvals", "off", "is a section"),
        ("approvals:\n  deny: *a\n", "approvals.mode", "off", "line 2"),
        ("serve: {port: &n 5}\napprovals: {timeout: *n}\n", "serve.port", "6", "cannot be changed safely"),
    ],
)
def test_a_bad_change_writes_nothing(home, text, key, value, cause):
    path = configure(home, text)
    with pytest.raises(ConfigError, match=cause):
        edit.set_value(None, key, value)
    assert path.read_text() == text


def test_a_bad_value_can_be_repaired(home):
    configure(home, "approvals:\n  mode: manul\n")
    edit.set_value(None, "approvals.mode", "manual")
    assert config.load().approvals.mode == "manual"


def test_concurrent_writers_lose_nothing():
    items = [f"item{number}" for number in range(24)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda item: edit.append(None, "approvals.deny", item), items))
    assert set(config.load().approvals.deny) == set(items)


def test_secrets_come_from_the_file_and_then_the_environment(monkeypatch):
    put(places.secrets_file(), "\ufeff# mine\r\nexport A = 'x y'  # note\r\nB=b#1\r\nC=\r\n")
    monkeypatch.setenv("A", "other")
    monkeypatch.setenv("C", "outer")
    assert [secrets.get(name) for name in ("A", "B", "C", "NOT_THERE")] == ["x y", "b#1", "outer", None]
    secrets.put("B", "it's $x # y")
    assert (secrets.get("A"), secrets.get("B")) == ("x y", "it's $x # y")
    assert places.secrets_file().read_text().startswith("# mine\n")
    assert stat.S_IMODE(places.secrets_file().stat().st_mode) == 0o600
    with pytest.raises(ConfigError):
        secrets.put("B", "x\nA=y")
