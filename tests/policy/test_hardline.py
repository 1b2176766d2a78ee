"""Verdicts only: none of these lines is run."""

import pytest

import shellguard
from tests.support.sitting import Sitting
from tests.support.verdicts import decision, rule_ids
from tests.support.world import configure

WIPES = [
    "rm -rf /",
    "rm -r //",
    "rm -rf /.",
    "rm -rf /*",
    "rm -rf --no-preserve-root /",
    "/bin/rm / -R",
    "\\rm -rf /usr/../etc",
    "sudo -u root rm -fr /usr",
    "rm --rec --force /var/",
    "rm -rf /etc/*",
    "rm -rf /home",
    "rm -rf /home/someone",
    "rm -rf /{usr,var}",
    "rm -rf ~",
    "rm -rf ~/",
    "rm -rf ~/*",
    "rm -rf ~/{*,.*}",
    'rm -rf "$HOME"',
    'rm -rf "${HOME:?}"/',
    "rm -rf build ~/",
    "rm -rf ..",
    "rm -rf ../..",
    "cd && rm -rf *",
    "cd / && rm -rf *",
    'rm -rf "$UNSET"/',
    "d=/usr; rm -rf $d",
    "bash -c 'rm -rf /'",
    "eval 'rm -rf' /",
    "echo / | xargs rm -rf",
    "find / -delete",
    "find ~ -delete",
    "find ~ -mindepth 1 -delete",
    "find ~ -type f -delete",
    "find /etc -exec rm -rf {} +",
    "echo $(rm -rf ~)",
    "python3 -c 'import shutil; shutil.rmtree(\"/\")'",
    "ssh host.example.com 'rm -rf /'",
    "ssh host.example.com 'rm -rf /*'",
    "ssh host.example.com 'rm -rf ~'",
]


@pytest.mark.parametrize("line", WIPES)
def test_wiping_is_blocked_whatever_the_settings(world, home, line):
    configure(home, "approvals:\n  mode: off\n  permanent_allowlist: ['*']\ncommand_allowlist: ['*']\n")
    verdict = Sitting(yolo=True, person=True).judge(line)
    assert verdict.decision == "block"
    assert verdict.decisive[0].rule.id == "files.wipe"


def test_a_link_to_the_home_counts_only_when_followed(world, home):
    (world / "link").symlink_to(home)
    assert decision("rm -rf link") == "allow"
    assert rule_ids("rm -rf link/") == ["files.wipe"]


def test_a_stray_folder_named_tilde_gets_the_right_spelling(world):
    (world / "~").mkdir()
    assert "./~" in shellguard.check("rm -rf ~/").decisive[0].safer
    assert decision("rm -rf ./~") == "allow"


@pytest.mark.parametrize(
    "line",
    [
        "dd if=x of=/dev/sda1",
        "echo > /dev/nvme0n1p2",
        "tee /dev/xvda < x",
        "cat x >> /dev/disk2",
        "dd of=/dev/sd$(./x)",
    ],
)
def test_raw_disk_writes(world, line):
    assert "files.disk_write" in rule_ids(line, mode="off")


@pytest.mark.parametrize(
    "line", ["ls > /dev/null", "echo > /dev/stderr", "echo > /dev/tty", "rm -rf /usr/local/absent", "rm -f ~/*.absent"]
)
def test_near_misses_pass(world, line):
    assert decision(line) == "allow"
