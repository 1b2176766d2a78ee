"""The examples in the docs are run, and what they name exists."""

import re
import shlex
from pathlib import Path

import click
import pytest

from shellguard import config
from shellguard.cli import cli
from shellguard.config import keys
from shellguard.config.schema import Config
from tests.support.command_line import shellguard
from tests.support.shells import PROGRAMS, stop_residents, write_rc
from tests.support.verdicts import decision
from tests.support.world import configure

ROOT = Path(__file__).parents[1]
PAGES = {str(path.relative_to(ROOT)): path.read_text() for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"))}


def blocks(language):
    return [block for text in PAGES.values() for block in re.findall(rf"(?s)```{language}\n(.*?)```", text)]


def test_the_session_in_the_readme_is_real(world, console):
    [session] = blocks("console")
    write_rc("bash", before="PS1='$ '")
    term = console(PROGRAMS["bash"])
    try:
        for line in session.splitlines():
            if line.startswith("$ "):
                term.until(lambda: term.text.endswith("$"))
                term.type(line[2:] + "\r")
                term.expect(line[2:])
            elif "[d]eny" in line:
                term.answer("o")
            elif "[y/N]" in line:
                term.expect("[y/N]")
                term.type("y\r")
        term.until(lambda: term.text == session + "$")
    finally:
        stop_residents()


def test_the_verdicts(world):
    rows = [row.split(None, 1) for block in blocks("verdicts") for row in block.splitlines()]
    assert rows and [[decision(line), line] for _, line in rows] == rows


@pytest.mark.parametrize("code", blocks("python"))
def test_python(world, code):
    exec(code, {})


@pytest.mark.parametrize("example", blocks("yaml"), ids=lambda example: example[:30])
def test_a_config_loads_and_changes_something(home, example):
    configure(home, example)
    assert config.load() != Config() and config.notes() == []


def test_every_setting_is_listed():
    page = PAGES["docs/configuration.md"]
    settings = [key for key in keys.every() if not any(other.startswith(key + ".") for other in keys.every())]
    assert [key for key in settings if f"`{key}`" not in page] == []
    assert [key for key in re.findall(r"(?m)^\| `([\w.]+)`", page) if key[0].islower() and key not in settings] == []


def test_the_list_of_rules_is_current():
    now = shellguard("rules", "--markdown").stdout
    assert PAGES["docs/rules.md"] == now, "run: shellguard rules --markdown > docs/rules.md"


def test_every_command_is_listed():
    names = [name for name in cli.list_commands(None) if not cli.get_command(None, name).hidden]
    assert [name for name in names if not re.search(rf"`{name}\b", PAGES["docs/commands.md"])] == []


def test_every_command_and_option_that_is_named_exists():
    inline = [line for text in PAGES.values() for line in re.findall(r"`(shellguard (?!is )[^`]*)`", text)]
    listed = [line for block in blocks("sh") for line in re.findall(r"(?<!`)shellguard [^#>\n]*", block)]
    assert len(listed) > 20
    for line in inline + listed:
        command, words = cli, shlex.split(re.sub(r"[][]|\\\|\S*", " ", line))[1:]
        words = words[2:] if words[0] == "--profile" else words
        while words and isinstance(command, click.Group) and not words[0].startswith("-"):
            command = command.get_command(None, words.pop(0))
            assert command, line
        known = {"--help", *(name for parameter in command.params for name in parameter.opts)}
        words = words[: words.index("--")] if "--" in words else words
        assert {word for word in words if word.startswith("-")} <= known, line


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    assert page == "README.md" or f"]({page})" in PAGES["README.md"]
    for path, _, heading in (link.partition("#") for link in re.findall(r"\]\((?!http)([^)\s]+)\)", PAGES[page])):
        text = ((ROOT / page).parent / path if path else ROOT / page).read_text()
        headings = [
            re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", text)
        ]
        assert not heading or heading in headings, (path, heading)
