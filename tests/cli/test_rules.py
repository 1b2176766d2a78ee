import json
import subprocess
from pathlib import Path

from shellguard import rules
from tests.support.verdicts import decision
from tests.support.world import configure, put


def run(*arguments):
    return subprocess.run(["shellguard", *arguments], capture_output=True, text=True)


def test_the_page_in_the_docs_is_current():
    page = Path(__file__).parents[2] / "docs/rules.md"
    assert page.read_text() == run("rules", "--markdown").stdout, "run: shellguard rules --markdown > docs/rules.md"


def test_list_and_json_hold_every_rule():
    ids = [rule.id for rule in rules.every()]
    assert [line.split()[0] for line in run("rules").stdout.splitlines()] == ids
    assert [rule["id"] for rule in json.loads(run("rules", "--json").stdout)] == ids


def test_one_rule_by_id_or_name():
    text = run("rules", "database.drop").stdout
    assert "Safer:" in text and "DROP TABLE users" in text
    assert run("rules", "sql drop").stdout == text
    assert "\x1b" not in run("rules", "content.terminal_escape").stdout


def test_a_misspelt_rule():
    result = run("rules", "database.dorp")
    assert result.returncode == 1 and "did you mean database.drop?" in result.stderr


def test_disable_and_enable_a_family(home, project):
    file = configure(home, "# mine\napprovals:\n  mode: off\n")
    assert run("tools", "disable", "web", "cloud").stdout == "cloud: disabled\nnetwork: disabled\n"
    assert decision("curl https://example.com") == decision("uvx awscli s3 ls") == "block"
    assert run("tools", "enable", "network").returncode == 0
    assert decision("curl https://example.com") == "allow"
    assert [row["family"] for row in json.loads(run("tools", "list", "--json").stdout) if not row["enabled"]] == [
        "cloud"
    ]
    assert file.read_text().startswith("# mine\n")


def test_a_project_keeps_its_family_disabled(project):
    put(project / ".shellguard.yaml", "tools: {disabled: [database]}")
    assert "this project" in run("tools", "enable", "database").stdout
    assert decision("psql -l") == "block"


def test_an_unknown_family(home, project):
    result = run("tools", "disable", "clod")
    assert result.returncode == 64 and "cloud" in result.stderr
    configure(home, "tools: {disabled: [clod]}")
    assert "clod" in json.loads(run("check", "--json", "ls").stdout)["warnings"][0]
