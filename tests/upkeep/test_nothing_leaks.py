"""Secrets are planted in commands that run through the real guard. Nothing that it stores or prints may hold one."""

import json
import zlib

from shellguard import log, places
from tests.support.command_line import shellguard
from tests.support.planted import GITHUB, HEX, PASSWORD, RUN, private_key
from tests.support.world import configure, put

KEY, KEY_BODY = private_key()
SECRETS = [PASSWORD, RUN[8:-4], HEX[6:-4], KEY_BODY[1]]
# `true` takes the arguments, so that none of these programs runs.
CARRIERS = [
    f"API_TOKEN={HEX} true",
    f"true curl -u me:{PASSWORD} -H 'Authorization: Bearer {GITHUB}' https://me:{PASSWORD}@api.invalid",
    f"true mysql -p{PASSWORD} --api-key {HEX} '{KEY}'",
]


def everything_stored():
    for path in places.state_dir().rglob("*"):
        if path.is_file():
            data = path.read_bytes()
            yield (zlib.decompress(data) if "objects" in path.parts else data).decode(errors="replace")


def test_no_log_label_ask_or_report_holds_a_secret(home, world, monkeypatch):
    configure(home, f"approvals:\n  deny: ['echo denied*']\n  notify: [true, --password, {PASSWORD}]\n")
    monkeypatch.setenv("SHELLGUARD_SERVE_TOKEN", HEX)
    for carrier in reversed(CARRIERS):
        put(world / "file")
        for rest, status in (("rm file", 0), ("rm -rf notes", 126), ("echo denied", 126)):
            shellguard("wrap", "--unattended", "--no-gate", "--", "bash", "-c", f"{carrier}; {rest}", status=status)

    assert {entry["decision"] for entry in log.entries("decisions")} == {"allow", "ask", "block"}
    assert any(b"API_TOKEN=9f3a7c" in path.read_bytes() for path in places.state_dir().glob("asks/*"))
    views = [
        ("logs",),
        ("undo", "--dry-run"),
        ("rollback",),
        ("rollback", "--json"),
        ("rollback", "diff", "1"),
        ("approvals", "pending"),
        ("approvals", "list"),
        ("debug", "report"),
        ("config",),
    ]
    shown = [shellguard(*view).stdout for view in views]
    assert "API_TOKEN=9f3a7c" in shown[0] and "API_TOKEN=9f3a7c" in shown[1]
    everything = "\n".join([*shown, *everything_stored()])
    assert [secret for secret in SECRETS if secret in everything] == []


def test_a_report_is_redacted_whatever_the_settings_and_survives_a_broken_config(home):
    log.record("decisions", "info", redacted=False, command=f"TOKEN={PASSWORD} ls {home}/app")
    configure(home, "approvals: [")
    report = json.loads(shellguard("debug", "report", "--json").stdout)
    assert report["logs"]["decisions"][0]["command"] == "TOKEN=*** ls ~/app"
    assert "line 1" in report["config"] and report["program"]["python"]
