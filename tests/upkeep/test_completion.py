import os

import pexpect
import pytest

from tests.support.command_line import shellguard
from tests.support.world import put


@pytest.mark.parametrize(
    ("shell", "setup"),
    [
        ("bash --norc", "source completions/_shellguard_completion"),
        ("zsh -f", "fpath=(~/completions $fpath); autoload compinit; compinit -u"),
    ],
)
def test_tab_completes_commands_and_keys(home, shell, setup):
    put(home / "completions/_shellguard_completion", shellguard("completion", shell.split()[0]).stdout)
    with pexpect.spawn(shell, env=os.environ | {"TERM": "xterm"}, encoding="utf-8", timeout=60) as terminal:
        terminal.sendline(f"{setup}; echo ready$?")
        terminal.expect("ready0")
        terminal.sendline("shellguard conf\tget checkpoints.max_sn\t")
        terminal.expect("10000")
