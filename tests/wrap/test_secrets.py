"""The environment that the agent gets, and `--redact-output`."""

import subprocess

import pytest

from tests.support.console import wrap
from tests.support.world import configure

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def names(done):
    return {line.partition("=")[0] for line in done.stdout.splitlines()}


@pytest.fixture
def secrets(project, monkeypatch):
    for name in ("GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "OPENAI_API_KEY", "SHELLGUARD_SERVE_TOKEN", "SSH_AUTH_SOCK"):
        monkeypatch.setenv(name, "placeholder-value")
    monkeypatch.setenv("DATABASE_URL", "postgres://app:hunter2pass@db.invalid/app")
    monkeypatch.setenv("TOKENIZERS_PARALLELISM", "false")


def test_secrets_are_withheld_and_named(secrets):
    done = wrap("--", "env")
    assert {"OPENAI_API_KEY", "SSH_AUTH_SOCK", "TOKENIZERS_PARALLELISM"} <= names(done)
    assert not {"GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "DATABASE_URL", "SHELLGUARD_SERVE_TOKEN"} & names(done)
    assert "withheld AWS_SECRET_ACCESS_KEY, DATABASE_URL, GITHUB_TOKEN;" in done.stderr
    assert "security.env_passthrough" in done.stderr and "placeholder" not in done.stderr


def test_hooked_shells_lose_the_providers_key(secrets):
    assert {"OPENAI_API_KEY", "SSH_AUTH_SOCK"} & names(wrap("--", "timeout", "60", "bash", "-c", "env")) == {
        "SSH_AUTH_SOCK"
    }


def test_a_shell_that_is_itself_the_command_keeps_it_for_the_agent(secrets):
    assert "OPENAI_API_KEY" in names(wrap("--", "bash", "-c", "env"))


def test_passthrough_reaches_shells_but_never_covers_our_own(secrets, home):
    configure(home, "security:\n  env_passthrough: [OPENAI_API_KEY, '*_TOKEN']\n")
    found = names(wrap("--", "timeout", "60", "bash", "-c", "env"))
    assert {"OPENAI_API_KEY", "GITHUB_TOKEN"} <= found and not {"SHELLGUARD_SERVE_TOKEN", "DATABASE_URL"} & found


def test_output_is_redacted_stream_by_stream(project, script):
    code = (
        f"os.write(1, b'\\xff {TOKEN[:15]}'); time.sleep(0.2); os.write(1, b'{TOKEN[15:]}\\n'); os.write(2, b'{TOKEN}')"
    )
    done = wrap("--redact-output", "--", *script(code), text=False)
    masked = f"{TOKEN[:6]}...{TOKEN[-4:]}".encode()
    assert done.stdout == b"\xff " + masked + b"\n" and done.stderr.endswith(masked)


def test_redacted_streams_keep_their_order_and_pass_on_a_broken_pipe(project):
    line = "shellguard wrap --redact-output -- sh -c 'echo 1; echo 2 >&2; echo 3; exec yes' 2>&1 | grep -v shellguard"
    assert subprocess.run(f"{line} | head -4", shell=True, capture_output=True).stdout == b"1\n2\n3\ny\n"


def test_a_redacted_terminal_still_shows_prompts(console, project, script):
    term = console("shellguard", "wrap", "--redact-output", *script(f"print('{TOKEN}'); print(input('name? ') * 2)"))
    term.expect("name? ")
    term.type("ab\n")
    assert term.status() == 0 and "abab" in term.text and TOKEN not in term.text
