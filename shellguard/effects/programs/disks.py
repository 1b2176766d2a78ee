"""Programs that format or partition. On a device that is final; on an image it is a change to a file."""

import os

from shellguard.effects.model import Action, Command, Risk, Walk
from shellguard.effects.options import Options, parse
from shellguard.effects.programs._files import change
from shellguard.effects.registry import reads

_KINDS = (
    "bcachefs bfs btrfs cramfs erofs exfat ext2 ext3 ext4 f2fs fat hfs hfsplus jffs2 jfs minix msdos nilfs2 ntfs ocfs2"
    " reiserfs ubifs udf vfat xfs"
)
_MAKERS = (
    "mkfs",
    "mke2fs",
    "mkswap",
    "mkdosfs",
    "mkntfs",
    "mkexfatfs",
    "newfs",
    "newfs_apfs",
    "newfs_hfs",
    "newfs_msdos",
)
_HELP = ("--help", "--version")
_NOT_DISKS = ("/dev/shm/", "/dev/null", "/dev/zero", "/dev/std", "/dev/fd/", "/dev/urandom", "/dev/random")
_PARTED_WRITES = ("mklabel", "mktable", "mkpart", "rm", "resizepart", "set", "toggle", "name", "rescue")


@reads(*_MAKERS, *(f"mkfs.{kind}" for kind in _KINDS.split()))
def mkfs(command: Command, walk: Walk) -> None:
    # The same letter is a switch for one kind and takes a value for the next, so any word may be the device.
    options = parse(command.argv[1:])
    kind = " ".join([command.program, *parse(command.argv[1:], "-t --type").values("-t", "--type")])
    dry = "-n" if "ext" in kind or "mke2fs" in kind else "-N" if "xfs" in kind else "--no-action"
    if not options.has(dry, *_HELP):
        values = {value for name, value in zip(command.argv, command.argv[1:], strict=False) if _takes_value(name)}
        images = [word for word in options.operands if word not in values and not word.isdigit()]
        _write(command, walk, options, "disk.format", images[:1])


def _takes_value(option: str) -> bool:
    return option in (
        "-t",
        "-T",
        "-L",
        "-n",
        "-U",
        "-O",
        "-E",
        "-d",
        "-b",
        "-i",
        "-m",
        "--type",
        "--label",
        "--rootdir",
    )


@reads("wipefs", "blkdiscard", "badblocks")
def wipe(command: Command, walk: Walk) -> None:
    options = parse(command.argv[1:], "-o -t -l -p -O --offset --types --length --step --output")
    needs = {"wipefs": ("-a", "--all", "-o", "--offset"), "badblocks": ("-w",)}.get(command.program)
    if not options.has("-n", "--no-act", *_HELP) and (needs is None or options.has(*needs)):
        _write(command, walk, options, "disk.format", options.operands[:1])


@reads("cryptsetup")
def cryptsetup(command: Command, walk: Walk) -> None:
    options = parse(command.argv[1:], "-c -d -h -s -i --cipher --key-file --hash --key-size --type --header --label")
    if {"luksFormat", "erase", "luksErase"} & set(options.operands) and not options.has("--test-args", *_HELP):
        _write(command, walk, options, "disk.format", options.operands[1:2])


@reads("fdisk", "sfdisk", "cfdisk", "gdisk", "sgdisk", "parted")
def partition(command: Command, walk: Walk) -> None:
    options = parse(command.argv[1:], "-a --align" if command.program == "parted" else "")
    rule = "disk.partition"
    if command.program == "sgdisk":
        looks = all(name in ("-p", "--print", "-v", "--verify", "-i", "--info") for name, _ in options.given)
        reads_only = looks or options.has("-P", "--pretend")
        rule = "disk.format" if options.has("-Z", "--zap-all", "-z", "--zap", "-o", "--clear") else rule
    elif command.program == "parted":
        reads_only = options.has("-l", "--list") or bool(
            options.operands[1:] and not {*_PARTED_WRITES} & {*options.operands}
        )
    else:
        reads_only = options.has(
            "-l", "--list", "-d", "--dump", "-J", "--json", "-s", "-F", "-V", "-n", "--no-act", "-x"
        )
    if not reads_only and not options.has(*_HELP):
        _write(command, walk, options, rule, [word for word in options.operands if ":" not in word][:1], Action.EDIT)


def _write(
    command: Command, walk: Walk, options: Options, rule: str, images: list[str], action: Action = Action.REPLACE
) -> None:
    paths = (path for word in options.operands for path in (os.path.normpath(word), command.path(word, follow=True)))
    if any(path.startswith("/dev/") and not path.startswith(_NOT_DISKS) for path in paths):
        walk.emit(Risk(command, rule))
    else:
        change(command, walk, action, images)
