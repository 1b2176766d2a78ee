import json

from shellguard import config, places
from shellguard.config import secrets
from tests.support.command_line import shellguard
from tests.support.planted import GITHUB, PASSWORD
from tests.support.world import configure, put


def test_set_add_remove_and_get(home):
    path = configure(home, "# mine\n")
    shellguard("config", "set", "approvals.mode", "off")
    shellguard("config", "set", "approvals.deny", '["*a*", no]')
    shellguard("config", "add", "approvals.deny", "-rf *: x")
    shellguard("config", "remove", "approvals.deny", "no")
    shellguard("config", "add", "approvals.rules", "{match: deploy *, action: block}")
    assert shellguard("config", "get", "approvals.mode").stdout == "off\n"
    shown = json.loads(shellguard("config", "--json").stdout)["approvals"]
    assert (shown["deny"], shown["rules"]) == (["*a*", "-rf *: x"], [{"match": "deploy *", "action": "block"}])
    assert path.read_text().startswith("# mine\n")
    assert "did you mean approvals.mode" in shellguard("config", "get", "approval.mode", status=1).stderr


def test_what_is_shown_is_a_config_that_gives_the_same_settings(home, project):
    put(project / ".shellguard.yaml", "approvals: {mode: manual, deny: '*x'}")
    in_force = config.load(None, str(project))
    configure(home, shellguard("config").stdout)
    assert config.load() == in_force


def test_paths_and_secrets():
    assert shellguard("--profile", "a", "config", "path").stdout == f"{places.config_dir()}/profiles/a.yaml\n"
    assert shellguard("config", "env-path").stdout == f"{places.secrets_file()}\n"
    assert PASSWORD not in shellguard("config", "secret", "A_TOKEN", input=PASSWORD + "\n").stdout
    assert secrets.get("A_TOKEN") == PASSWORD


def test_check(home, project):
    configure(home, "approvals:\n  mcp_reload_confirm: true\n")
    assert "note: " in shellguard("config", "check").stdout
    configure(
        home,
        "colour: red\napprovals: {permanent_allowlist: [retired rule, recursive delete]}\ntools: {disabled: clowd}\n"
        "security: {website_blocklist: {shared_files: gone.txt}}",
    )
    put(project / ".shellguard.yaml", "approvals: {mode: off}")
    put(project / ".shellguard.yml")
    remarks = json.loads(shellguard("config", "check", "--json", status=1).stdout)["remarks"]
    words = ["colour", "only tighten", "gone.txt", "clowd", "retired rule", ".yml"]
    assert all(word in remark["text"] for word, remark in zip(words, remarks, strict=True))


def test_edit_keeps_only_a_valid_version(home, monkeypatch):
    path = configure(home, "approvals:\n  mode: smart\n")
    monkeypatch.setenv("VISUAL", "perl -pi -e s/smart/manul/")
    assert "line 2" in shellguard("config", "edit", status=1).stderr
    assert "smart" in path.read_text() and "manul" in path.with_suffix(".rejected").read_text()
    monkeypatch.setenv("VISUAL", "perl -pi -e s/smart/manual/")
    shellguard("config", "edit")
    assert config.load().approvals.mode == "manual"


def test_profiles_are_listed_and_exported_without_secrets(home):
    text = f"# {PASSWORD}\nother: {PASSWORD}\napprovals:\n  timeout: 9\n  notify: [ping, 'https://a.invalid?token={GITHUB}']\n"
    put(places.config_file("work"), text)
    assert shellguard("--profile", "work", "profile", "list").stdout == "  default\n* work\n"
    exported = shellguard("profile", "export", "work").stdout
    assert PASSWORD not in exported and GITHUB not in exported and "checkpoints" not in exported
    configure(home, exported)
    assert config.load().approvals.timeout == 9
