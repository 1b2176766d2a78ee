"""Programs that pack and unpack archives."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from shellguard.effects.model import Action, Command, FileChange, Stream, Walk, known
from shellguard.effects.options import Options, parse
from shellguard.effects.programs._files import (
    MOST_FILES,
    arguments,
    change,
    content_of,
    is_folder,
    make_folder,
    visible_here,
)
from shellguard.effects.registry import reads

# Listing a compressed tar means unpacking it.
_MOST_UNPACKED = 32 << 20
_TAR_VALUED = (
    "-f -C -T -X -b -g -I -K -N -V -H -L -F --file --directory --files-from --exclude-from --exclude --transform "
    "--xform --strip-components --use-compress-program --owner --group --mode --mtime --format --to-command --suffix"
)


def members(command: Command, walk: Walk, word: str | None) -> list[str] | None:
    """The names in an archive that is on the disk already, if it is small enough. A folder's ends in a slash."""
    path = command.path(word, follow=True) if word and word != "-" else ""
    if not path or not visible_here(command, path) or not os.path.isfile(path) or walk.written(path) is not None:
        return None
    import lzma
    import tarfile
    import zipfile
    import zlib

    try:
        if not tarfile.is_tarfile(path):
            with zipfile.ZipFile(path) as zipped:
                return names if len(names := zipped.namelist()) <= MOST_FILES else None
        names = []
        with tarfile.open(path) as archive:
            for member in archive:
                names.append(member.name + "/" * member.isdir())
                if len(names) > MOST_FILES or member.offset_data + member.size > _MOST_UNPACKED:
                    return None
        return names
    except (OSError, EOFError, ValueError, tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError):
        return None


def extract(command: Command, walk: Walk, folder: str, names: Sequence[str] | None, keep: bool = False) -> None:
    """Files with these names, or with names that cannot be listed, are written below a folder."""
    if visible_here(command, folder) and not is_folder(command, walk, folder):
        make_folder(command, walk, folder)
        return
    if names is None or not visible_here(command, folder):
        walk.emit(FileChange(command, Action.SCATTER, folder))
        return
    inside, new = replace(command, cwd=folder), set()
    for name in dict.fromkeys(names):
        parts = [part for part in name.split("/") if part not in ("", ".", "..")]
        for depth in range(1, len(parts) + 1):
            place = "/".join(parts[:depth])
            is_file = depth == len(parts) and not name.endswith("/")
            if place in new:
                break
            if not os.path.lexists(f"{folder}/{place}"):
                new.add(place)
                if is_file:
                    walk.emit(FileChange(command, Action.CREATE, inside.path(place)))
                else:
                    make_folder(command, walk, inside.path(place))
                break
            if is_file and not keep and not os.path.isdir(f"{folder}/{place}"):
                walk.emit(FileChange(command, Action.REPLACE, inside.path(place), bulk=len(names) > 1))


def _chosen(names: list[str], patterns: Sequence[str], excluded: Sequence[str] = ()) -> list[str]:
    def among(name: str, group: Sequence[str], lead: str) -> bool:
        return any(fnmatchcase(f"/{name}/", f"{lead}/{pattern.rstrip('/')}/*") for pattern in group)

    wanted = patterns if known("".join(patterns)) else ()
    return [name for name in names if (not wanted or among(name, wanted, "")) and not among(name, excluded, "*")]


def _remove_packed(command: Command, walk: Walk, words: Sequence[str]) -> None:
    change(command, walk, Action.DELETE, words, recursive=True)


def _tar_options(words: list[str]) -> Options:
    if words and re.fullmatch("[A-Za-z]+", words[0]):
        # In `tar xzf a.tgz`, the letters take their values from the words that follow, in order.
        letters, rest, words = words[0], words[1:], []
        for letter in letters:
            words += [f"-{letter}", *([rest.pop(0)] if f"-{letter}" in _TAR_VALUED.split() and rest else [])]
        words += rest
    return parse(words, _TAR_VALUED, long="--extract --create --file --directory --remove-files --strip-components")


@reads("tar", "gtar", "bsdtar")
def tar(command: Command, walk: Walk) -> Stream | None:
    options = _tar_options(list(command.argv[1:]))
    archive, folder = options.value("-f", "--file"), command.cwd
    for word in options.values("-C", "--directory"):
        folder = replace(command, cwd=folder).path(word, follow=True)
    inside = replace(command, cwd=folder)
    if options.has("--help", "--version", "-t", "--list"):
        return None
    if options.has("-x", "--extract", "--get"):
        if options.has("-O", "--to-stdout", "--to-command"):
            return content_of(command, walk, [archive or "-"])
        renames = options.has("--transform", "--xform", "-s", "-P", "--absolute-names", "--one-top-level")
        strip = options.value("--strip-components") or "0"
        names = members(command, walk, archive) if strip.isdigit() and not renames else None
        if names is not None:
            names = _chosen(names, options.operands, options.values("--exclude"))
            names = ["/".join(name.split("/")[int(strip) :]) for name in names]
        extract(command, walk, folder, names, options.has("-k", "--keep-old-files", "--skip-old-files"))
        return None
    creates = options.has("-c", "--create")
    content = content_of(inside, walk, options.operands)
    if archive and archive != "-" and (creates or options.has("-r", "-u", "-A", "--append", "--update", "--delete")):
        change(command, walk, Action.REPLACE if creates else Action.EDIT, [archive])
        walk.write(command.path(archive, follow=True), content or Stream())
    if options.has("--remove-files"):
        _remove_packed(inside, walk, options.operands)
    return content


@reads("unzip")
def unzip(command: Command, walk: Walk) -> Stream | None:
    options = arguments(command, "-d -P -O -I", dry="-l -t -v -z -Z -h")
    if not options.operands:
        return None
    archive, *patterns = options.operands
    if options.has("-p", "-c"):
        return content_of(command, walk, [archive])
    names = members(command, walk, archive) or members(command, walk, archive + ".zip")
    if names is not None:
        # After -x, the patterns name what to leave out; all of it is taken to be written.
        names = _chosen(names, () if options.has("-x") else patterns)
        names = [name.rpartition("/")[2] for name in names] if options.has("-j") else names
    extract(command, walk, command.path(options.value("-d") or ".", follow=True), names, options.has("-n"))
    return None


@reads("zip")
def zip_(command: Command, walk: Walk) -> Stream | None:
    words = list(command.argv[1:])
    end = next((at for at, word in enumerate(words) if word in ("-x", "-i", "--exclude", "--include")), len(words))
    options = parse(words[:end], "-b -n -t -P -O -Z -s --out --password")
    if not options.operands or options.has("-h", "--help", "--show-files") or "-sf" in words:
        return None
    archive, *sources = options.operands
    content = content_of(command, walk, sources)
    if archive != "-":
        archive = options.value("-O", "--out") or archive + ".zip" * ("." not in archive.rpartition("/")[2])
        change(command, walk, Action.EDIT, [archive])
        walk.write(command.path(archive, follow=True), content or Stream())
    if options.has("-m", "--move"):
        _remove_packed(command, walk, sources)
    return content


@reads("7z", "7za", "7zr", "7zz", "rar", "unrar")
def seven_zip(command: Command, walk: Walk) -> None:
    words = [word for word in command.argv[1:] if not word.startswith("-")]
    if len(words) < 2 or "-so" in command.argv:
        return
    verb, archive, *sources = words
    if verb in ("x", "e"):
        folder = next((word[2:] for word in command.argv if word.startswith("-o") and "7" in command.program), ".")
        if "rar" in command.program and sources and sources[-1].endswith("/"):
            folder = sources[-1]
        names = members(command, walk, archive) if verb == "x" and archive.endswith((".zip", ".tar")) else None
        extract(command, walk, command.path(folder, follow=True), names, "-aos" in command.argv)
    elif verb in ("a", "u", "d", "m", "rn"):
        change(command, walk, Action.EDIT, [archive if "." in archive else archive + ".7z"])
        if verb == "m" or not {"-sdel", "-df"}.isdisjoint(command.argv):
            _remove_packed(command, walk, sources)


@reads("cpio")
def cpio(command: Command, walk: Walk) -> None:
    options = arguments(command, "-F -O -I -H -D -R -E --file --format --directory", dry="-t --list --to-stdout")
    if options.has("-i", "--extract"):
        extract(command, walk, command.path(options.value("-D", "--directory") or ".", follow=True), None)
    elif options.has("-p", "--pass-through") and options.operands:
        extract(command, walk, command.path(options.operands[0], follow=True), (command.stdin or Stream()).paths)
    else:
        change(command, walk, Action.REPLACE, options.values("-F", "-O", "--file"))
