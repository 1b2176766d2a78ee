import json

from shellguard import rules
from tests.support.command_line import cli
from tests.support.verdicts import decision
from tests.support.world import configure, put


def test_list_and_json_hold_every_rule():
    ids = [rule.id for rule in rules.every()]
    assert [line.split()[0] for line in cli("rules").stdout.splitlines()] == ids
    assert [rule["id"] for rule in json.loads(cli("rules", "--json").stdout)] == ids


def test_one_rule_by_id_or_name():
    text = cli("rules", "database.drop").stdout
    assert "Safer:" in text and "DROP TABLE users" in text
    assert cli("rules", "sql drop").stdout == text
    assert "\x1b" not in cli("rules", "content.terminal_escape").stdout


def test_a_misspelt_rule():
    result = cli("rules", "database.dorp")
    assert result.returncode == 1 and "did you mean database.drop?" in result.stderr


def test_disable_and_enable_a_family(home, project):
    file = configure(home, "# mine\napprovals:\n  mode: off\n")
    assert cli("tools", "disable", "web", "cloud").stdout == "cloud: disabled\nnetwork: disabled\n"
    assert decision("curl https://example.com") == decision("uvx awscli s3 ls") == "block"
    assert cli("tools", "enable", "network").returncode == 0
    assert decision("curl https://example.com") == "allow"
    assert [row["family"] for row in json.loads(cli("tools", "list", "--json").stdout) if not row["enabled"]] == [
        "cloud"
    ]
    assert file.read_text().startswith("# mine\n")


def test_a_project_keeps_its_family_disabled(project):
    put(project / ".shellguard.yaml", "tools: {disabled: [database]}")
    assert "this project" in cli("tools", "enable", "database").stdout
    assert decision("psql -l") == "block"


def test_an_unknown_family(home, project):
    result = cli("tools", "disable", "clod")
    assert result.returncode == 64 and "cloud" in result.stderr
    configure(home, "tools: {disabled: [clod]}")
    assert "clod" in json.loads(cli("check", "--json", "ls").stdout)["warnings"][0]
