"""What the functions and methods of Python's library do."""

import fnmatch
import os
import re
import shlex
from collections.abc import Callable
from itertools import islice

from shellguard.effects import globs
from shellguard.effects.model import UNKNOWN, Stream, known, stream_of
from shellguard.effects.programs._files import MOST_FILES, safe_regex
from shellguard.effects.scripts.host import Host, derived, joined, unknown_from
from shellguard.effects.scripts.python_values import Listing, Name, Path, Temporary, join, text_of

Keywords = dict[str, object]

# Functions that do one thing to the paths that they are given, by the names of those parameters.
_ACTIONS: dict[str, tuple[Callable[..., None], str]] = {
    name: (action, parameters)
    for action, parameters, names in (
        (Host.remove, "path", "os.remove os.unlink os.rmdir os.removedirs"),
        (Host.remove_tree, "path", "shutil.rmtree send2trash.send2trash distutils.dir_util.remove_tree"),
        (Host.move, "src dst", "os.rename os.renames os.replace shutil.move"),
        (Host.copy, "src dst", "shutil.copy shutil.copy2 shutil.copyfile"),
        (Host.copy_tree, "src dst", "shutil.copytree distutils.dir_util.copy_tree"),
        (Host.make_folder, "name", "os.mkdir os.makedirs"),
        (Host.edit, "path", "os.truncate"),
        (Host.chmod, "path", "os.chown shutil.chown"),
        (Host.chdir, "path", "os.chdir contextlib.chdir"),
    )
    for name in names.split()
}
_OF_PATH = {
    "unlink": "os.remove",
    "rmdir": "os.rmdir",
    "rename": "os.rename",
    "replace": "os.replace",
    "mkdir": "os.mkdir",
    "chmod": "os.chmod",
    "open": "open",
    "is_dir": "os.path.isdir",
    "is_file": "os.path.isfile",
}
_OPENERS = frozenset("open io.open codecs.open gzip.open bz2.open lzma.open tarfile.open zipfile.ZipFile".split())
_SHELLS = frozenset("os.system os.popen subprocess.getoutput subprocess.getstatusoutput".split())
_STARTERS = frozenset(f"subprocess.{name}" for name in ("run", "call", "check_call", "check_output", "Popen"))
_FETCHERS = re.compile(r"(urllib\w?(\.request)?\.urlopen|(requests|httpx)\.(get|post|put|patch|delete))")
_DECODERS = re.compile(r"base64\.\w*decode\w*|binascii\.(a2b_\w+|unhexlify)|codecs\.decode|bytes\.fromhex")
_PURE = frozenset(f"os.path.{name}" for name in ("dirname", "basename", "normpath", "splitext", "split"))
_TEXT_METHODS = frozenset(
    "startswith endswith lower upper strip lstrip rstrip replace split rsplit splitlines removeprefix removesuffix "
    "isdigit partition rpartition".split()
)
_MATCHERS = ("fnmatch.fnmatch", "fnmatch.fnmatchcase", "re.match", "re.search", "re.fullmatch")
_LONGEST_TEXT, _LONGEST_NAME = 1 << 16, 128
_EFFECTIVE = (*_ACTIONS, *_SHELLS, *_STARTERS)
KNOWN = frozenset((*_EFFECTIVE, "pathlib.Path", "glob.glob", "os.listdir", "tempfile.mkdtemp"))
# The last part of the name of every call that can have an effect.
ACTING = frozenset(name.rpartition(".")[2] for name in (*_EFFECTIVE, *_OF_PATH, *_OPENERS)) | {
    *("write_text", "write_bytes", "touch", "append", "extend", "add", "exec", "eval", "input"),
}


def call(host: Host, name: str, values: list[object], keywords: Keywords) -> object:
    """The result of calling a library function, as far as it can be told."""

    def given(position: int, keyword: str, default: object = UNKNOWN) -> object:
        return values[position] if position < len(values) else keywords.get(keyword, default)

    first = text_of(values[0]) if values else UNKNOWN
    if name in _ACTIONS:
        action, parameters = _ACTIONS[name]
        action(host, *(text_of(given(at, keyword)) for at, keyword in enumerate(parameters.split())))
    elif name in _OPENERS:
        if not isinstance(given(0, "file"), int):
            host.open(text_of(given(0, "file")), text_of(given(1, "mode", "r")).partition(":")[0])
        return unknown_from(host.walk.written(host.absolute(first)))
    elif name == "os.open" and isinstance(flags := given(1, "flags"), int) and flags & (os.O_WRONLY | os.O_RDWR):
        host.open(first, "w" if flags & os.O_TRUNC else "a")
    elif name in ("os.chmod", "os.lchmod"):
        host.chmod(first, f"{mode:o}" if isinstance(mode := given(1, "mode"), int) else "")
    elif name in ("os.symlink", "os.link"):
        host.touch(text_of(given(1, "dst")))
    elif name in ("fileinput.input", "fileinput.FileInput") and given(1, "inplace", False):
        for path in _items(given(0, "files")):
            host.edit(path)
    elif name in _SHELLS:
        return host.shell(first)
    elif name in _STARTERS:
        line, cwd = given(0, "args"), text_of(keywords["cwd"]) if keywords.get("cwd") else None
        if keywords.get("shell"):
            return host.shell("".join(_items(line)[:1]), cwd)
        return host.start(_items(line), cwd, text_of(keywords["input"]) if "input" in keywords else None)
    elif name.startswith(("os.execv", "os.execl")) and values[1:]:
        host.start([first, *(_items(values[1]) if name.startswith("os.execv") else _items(values[1:]))[1:]])
    elif _FETCHERS.fullmatch(name):
        return host.fetch(text_of(given(0, "url")))
    elif name.endswith(".urlretrieve"):
        host.write(text_of(given(1, "filename")), stream_of(host.fetch(first)))
    elif _DECODERS.fullmatch(name):
        return unknown_from(Stream(urls=(stream_of(first) or Stream()).urls, decoded=True))
    elif name in ("tempfile.mkdtemp", "tempfile.mktemp", "tempfile.mkstemp"):
        path = host.temporary(text_of(keywords.get("dir")))
        return [UNKNOWN, path] if name.endswith("mkstemp") else path
    elif name in ("tempfile.TemporaryDirectory", "tempfile.NamedTemporaryFile"):
        return Temporary(host.temporary(text_of(keywords.get("dir"))))
    elif name in ("os.getenv", "os.environ.get"):
        value = host.variable(first)
        return given(1, "default", None) if value is None else value
    elif name in ("glob.glob", "glob.iglob"):
        deep, hidden = bool(keywords.get("recursive")), bool(keywords.get("include_hidden"))
        return UNKNOWN if "root_dir" in keywords else Listing(host.glob(first, deep=deep, hidden=hidden))
    elif name in ("os.listdir", "os.scandir"):
        folder = text_of(given(0, "path", "."))
        names = host.names_in(folder)
        return Listing(names if name == "os.listdir" else (Path(join([folder, entry])) for entry in names))
    elif name == "os.walk":
        return _walk(host, first)
    else:
        return derived(values) if keywords and name in _MATCHERS else _computed(host, name, values, first)
    return UNKNOWN


def _computed(host: Host, name: str, values: list[object], first: str) -> object:
    """Functions that only work something out."""
    if re.fullmatch(r"pathlib\.(Pure)?(Posix)?Path", name):
        return Path(join([text_of(value) for value in values]) or ".")
    if name in _PURE and known(first):
        result = getattr(os.path, name.rpartition(".")[2])(first)
        return list(result) if isinstance(result, tuple) else result
    if name in ("os.path.isdir", "os.path.isfile") and host.can_list(first) and os.path.exists(host.absolute(first)):
        return os.path.isdir(host.absolute(first)) == (name == "os.path.isdir")
    if name in _MATCHERS and len(values) == 2 and known(first + (second := text_of(values[1]))):
        if name.startswith("fnmatch"):
            return fnmatch.fnmatchcase(first, second)
        pattern = safe_regex(first) if len(second) < _LONGEST_NAME else None
        return bool(getattr(pattern, name[3:])(second)) if pattern else UNKNOWN
    if name == "enumerate" and values and isinstance(values[0], list):
        return type(values[0])([UNKNOWN, item] for item in values[0])
    if name in ("list", "sorted", "tuple", "set", "reversed", "iter", "shlex.join") and values:
        return shlex.join(_items(values[0])) if name == "shlex.join" else values[0]
    results: dict[str, Callable[[], object]] = {
        "str": lambda: first,
        "os.fspath": lambda: first,
        "compile": lambda: first,
        "os.path.join": lambda: join([text_of(value) for value in values]),
        "os.path.expanduser": lambda: host.expand_user(first),
        "os.path.expandvars": lambda: re.sub(r"\$\{?(\w+)\}?", lambda part: host.variable(part[1]) or part[0], first),
        "os.path.abspath": lambda: host.absolute(first),
        "os.path.realpath": lambda: host.absolute(first),
        "os.getcwd": lambda: host.command.cwd,
        "pathlib.Path.cwd": lambda: Path(host.command.cwd),
        "pathlib.Path.home": lambda: Path(host.home()),
        "tempfile.gettempdir": host.temp_folder,
        "shlex.quote": lambda: shlex.quote(first),
        "shlex.split": lambda: _words(first),
        "sys.stdin.read": lambda: host.input,
        "input": lambda: host.input,
        "__import__": lambda: Name(first),
        "importlib.import_module": lambda: Name(first),
    }
    return results[name]() if name in results else derived(values)


def _words(text: str) -> object:
    try:
        return shlex.split(text)
    except ValueError:
        return UNKNOWN


def _items(value: object) -> list[str]:
    return [text_of(item) for item in value] if isinstance(value, list) else [text_of(value)]


def _walk(host: Host, top: str) -> Listing:
    levels, left = Listing(), MOST_FILES
    if host.can_list(top):
        root = host.absolute(top)
        for folder, folders, files in islice(os.walk(root), MOST_FILES):
            levels.append([top + folder[len(root) :], Listing(folders), Listing(files)])
            if (left := left - 1 - len(files)) < 0:
                break
        else:
            return levels
    return Listing([[join([top, UNKNOWN]), Listing([UNKNOWN]), Listing([UNKNOWN])]])


def attribute(host: Host, owner: object, name: str) -> object | None:
    """The value of an attribute that is not a method."""
    if isinstance(owner, Name):
        dotted = f"{owner.dotted}.{name}".removeprefix("builtins.")
        if re.fullmatch(r"os\.(sep|O_[A-Z]+)|os\.path\.sep", dotted):
            return getattr(os, name, UNKNOWN)
        values = {"sys.argv": list(host.argv), "sys.executable": "python", "sys.stdin": host.input}
        return values.get(dotted, Name(dotted))
    if isinstance(owner, Temporary) and name == "name":
        return owner.text
    if isinstance(owner, Path):
        folder, file = os.path.split(owner.text.rstrip("/"))
        stem, suffix = os.path.splitext(file) if known(file) else (UNKNOWN, UNKNOWN)
        parent = Path(folder or ".") if known(file) else Path(UNKNOWN)
        parts = owner.text.split("/") if known(owner.text) else UNKNOWN
        return {"parent": parent, "name": file, "stem": stem, "suffix": suffix, "path": owner.text, "parts": parts}.get(
            name
        )
    return None


def method(host: Host, owner: object, name: str, values: list[object], keywords: Keywords) -> object:
    if isinstance(owner, Path):
        return _path_method(host, owner.text, name, values, keywords)
    if isinstance(owner, dict) and name in ("keys", "values", "items"):
        return [list(entry) if name == "items" else entry[name == "values"] for entry in owner.items()]
    if isinstance(owner, dict) and name == "update":
        owner |= values[0] if values and isinstance(values[0], dict) else {UNKNOWN: UNKNOWN}
    elif isinstance(owner, list) and values and name in ("append", "add", "extend"):
        owner += (values[0] if isinstance(values[0], list) else [UNKNOWN]) if name == "extend" else values[:1]
        del owner[2 * MOST_FILES :]
    elif isinstance(owner, str) and name == "join" and values and isinstance(values[0], list) and known(owner):
        return joined([part for item in _items(values[0]) for part in (owner, item)][1:])[:_LONGEST_TEXT]
    elif isinstance(owner, str) and name == "format":
        queue = iter(values)
        fields = {**keywords, **{str(at): value for at, value in enumerate(values)}}
        return re.sub(r"\{(\w*)[^{}]*\}", lambda at: text_of(fields.get(at[1]) if at[1] else next(queue, None)), owner)
    elif isinstance(owner, str) and name in ("encode", "decode"):
        return owner
    elif isinstance(owner, str) and name in _TEXT_METHODS and known(owner + "".join(sum(map(_items, values), []))):
        try:
            result = getattr(str, name)(
                owner, *(tuple(value) if isinstance(value, list) else value for value in values)
            )
        except (TypeError, ValueError):
            return UNKNOWN
        return list(result) if isinstance(result, tuple) else result
    return derived([owner, *values])


def _path_method(host: Host, path: str, name: str, values: list[object], keywords: Keywords) -> object:
    first = text_of(values[0]) if values else UNKNOWN
    if name in _OF_PATH:
        return call(host, _OF_PATH[name], [path, *values], keywords)
    if name in ("write_text", "write_bytes"):
        host.write(path, stream_of(first) or Stream(text=first if known(first) else None))
    elif name in ("touch", "symlink_to", "hardlink_to"):
        host.touch(path)
    elif name in ("glob", "rglob", "iterdir"):
        pattern = "*" if name == "iterdir" else f"**/{first}" if name == "rglob" else first
        return Listing(map(Path, host.glob(join([globs.escape(path), pattern]), hidden=True)))
    elif name in ("read_text", "read_bytes"):
        return unknown_from(host.walk.written(host.absolute(path)))
    results: dict[str, Callable[[], object]] = {
        "expanduser": lambda: Path(host.expand_user(path)),
        "resolve": lambda: Path(host.absolute(path)),
        "absolute": lambda: Path(host.absolute(path)),
        "joinpath": lambda: Path(join([path, *map(text_of, values)])),
        "with_name": lambda: Path(join([os.path.dirname(path), first])),
        "with_suffix": lambda: Path(os.path.splitext(path)[0] + first),
        "as_posix": lambda: path,
    }
    return results[name]() if name in results else UNKNOWN
