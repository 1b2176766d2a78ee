"""Database clients: finding the statements that they are given, by argument, pipe, heredoc or file."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from shellguard.effects import catalogue, sql
from shellguard.effects.model import UNKNOWN, Action, Command, Opaque, Risk, Stream, Walk, known, stream_of
from shellguard.effects.options import parse
from shellguard.effects.programs._files import change, exists, read_start
from shellguard.effects.registry import reads


class Client(NamedTuple):
    statements: str = ""  # the options that take statements
    files: str = ""  # those that take a file of them
    valued: str = ""  # other short options with a value, which matter in a cluster
    subcommand: str = ""  # where the program does other things too, the words that make it a client


_PSQL = Client("-c --command", "-f --file", "-d -h -p -U -v -o -L -F -R -P -T")
_MYSQL = Client("-e --execute", "", "-u -h -P -D -S")
_CLIENTS = {
    **dict.fromkeys(("psql", "pgcli", "usql"), _PSQL),
    **dict.fromkeys(("mysql", "mariadb", "mycli"), _MYSQL),
    **dict.fromkeys(("clickhouse", "clickhouse-client"), Client("-q --query", "--queries-file", "-h -u -d")),
    **dict.fromkeys(("cqlsh", "trino", "cockroach"), Client("-e --execute", "-f --file", "-u -p -k")),
    **dict.fromkeys(("snowsql", "snow"), Client("-q --query", "-f --filename", "-a -u -d -c")),
    "sqlcmd": Client("-Q -q", "-i", "-S -U -P -d"),
    "sqlplus": Client(),
    "bq": Client(subcommand="query"),
    "turso": Client(subcommand="shell"),
    "pscale": Client(subcommand="shell"),
    "wp": Client(subcommand="query"),
    "heroku": _PSQL._replace(subcommand="pg:psql psql"),
    "wrangler": Client("--command", "--file", subcommand="execute"),
    "prisma": Client("", "--file", subcommand="execute"),
    "supabase": Client("", "-f --file", subcommand="query"),
    "aws": Client("--sql --query-string", subcommand="execute-statement start-query-execution"),
    "gcloud": Client("--sql --ddl", subcommand="execute-sql ddl"),
}
# Lines that are for the client itself.
_CLIENT_LINE = re.compile(r"(?im)^[ \t]*(\\[a-z!]+|\.[a-z]+|source(?= +\S+\.sql)|@(?=\S+\.sql))[ \t]*(.*)$")
_INCLUDES = ("\\i", "\\ir", "\\include", ".read", "source", "@")
_WRITES = re.compile(r"(?i)\b(insert|update|delete|drop|create|alter|replace|truncate|vacuum|copy|import|restore)\b|\0")
_JS_TEXT = re.compile(r"""//.*|/\*[\s\S]*?(?:\*/|\Z)|(["'`])(?:\\.|(?!\1)[^\\])*\1?""")
_MONGO = re.compile(r"\.\s*(?:drop|dropDatabase)\s*\(|\.\s*(?:deleteMany|remove|updateMany)\s*\(\s*(?:\{\s*\}|\))")
_KEEP_STATEMENTS = ("cat", "pv", "head", "tail", "grep", "sed", "tr", "envsubst", "tee", "sudo")
_LARGEST_FILE = 16 << 20


@reads(*_CLIENTS)
def client(command: Command, walk: Walk) -> Stream:
    spec = _CLIENTS[command.program]
    options = parse(command.argv[1:], f"{spec.statements} {spec.files} {spec.valued}", attached="-p")
    if spec.subcommand:
        walk.emit(Opaque(command))
    wanted = not spec.subcommand or any(word in spec.subcommand.split() for word in options.operands)
    if wanted and not options.has("--help", "--dry_run", "--dry-run"):
        texts = [_text(command, walk, word) for word in options.values(*spec.statements.split())]
        texts += (_file(command, walk, word) for word in options.values(*spec.files.split()))
        texts = texts or [_read(command, walk, command.stdin)]
        _judge(command, walk, texts + [word for word in options.operands if " " in word or word.startswith("@")])
    return Stream()


@reads("sqlite3", "sqlite", "litecli", "duckdb")
def embedded(command: Command, walk: Walk) -> Stream:
    """The database is a local file, which a checkpoint can bring back."""
    words = ["-" + word if re.match(r"-[a-z]{2}", word) else word for word in command.argv[1:]]  # -cmd is --cmd
    options = parse(words, "-c -e -f -s --cmd --init --separator --newline --nullvalue --vfs --execute")
    name, *given = options.operands or [":memory:"]
    if options.has("--help", "--version", "--readonly") or re.search(r"\bmode=(ro|memory)\b", name):
        return Stream()
    texts = [_text(command, walk, word) for word in given + options.values("-c", "-e", "-s", "--execute")]
    texts = texts or [_read(command, walk, command.stdin)]
    texts += options.values("--cmd") + [_file(command, walk, word) for word in options.values("-f", "--init")]
    name = name.removeprefix("file:").partition("?")[0] if name.startswith("file:") else name
    on_disk = name not in ("", ":memory:")
    path = command.path(name, follow=True)
    at_stake = on_disk and _present(command, walk, path)
    statements = _judge(command, walk, texts, at_stake, local=not command.remote)
    interactive = not any(texts)
    if on_disk and (interactive or _WRITES.search(statements) or re.search(r"\.(import|restore)", "".join(texts))):
        change(command, walk, Action.EDIT, [name])
    return Stream()


@reads("mongosh", "mongo")
def mongo(command: Command, walk: Walk) -> Stream:
    options = parse(command.argv[1:], "--eval -f --file -u -p --host --port")
    files = options.values("-f", "--file") + [word for word in options.operands if word.endswith(".js")]
    texts = [*options.values("--eval"), *(_file(command, walk, word) for word in files)]
    if _MONGO.search(_JS_TEXT.sub("0", "\n".join([*texts, _read(command, walk, command.stdin)]))):
        walk.emit(Risk(command, "database.mongo_drop"))
    return Stream()


@reads("redis-cli", "valkey-cli", "keydb-cli")
def redis(command: Command, walk: Walk) -> Stream:
    lowered = [word.lower() for word in command.argv]
    sources = [each for stream in filter(None, map(stream_of, command.argv)) for each in stream.producers]
    listed = any(word.lower() in ("keys", "--scan") for each in sources for word in each.argv)
    scripted = "eval" in lowered and re.search(
        r"(?is)\bflush(all|db)\b|^(?=.*'keys')(?=.*'(del|unlink)')", " ".join(lowered)
    )
    if scripted or listed and {"del", "unlink"} & set(lowered):
        walk.emit(Risk(command, "database.flush"))
    for verb in {line.split()[0].lower() for line in _read(command, walk, command.stdin).splitlines() if line.split()}:
        catalogue.match(replace(command, argv=("redis-cli", verb)), walk)
    return Stream()


def _judge(command: Command, walk: Walk, texts: list[str], at_stake: bool = True, local: bool = False) -> str:
    """Emit the risks of the statements, and give them."""
    statements = "\n;".join(part for text in texts for part in _expand(command, walk, text, 3))
    if at_stake:
        for rule, detail in list(dict.fromkeys(sql.dangers(statements)))[:20]:
            if not (local and rule == "database.unreadable"):
                walk.emit(Risk(command, rule, detail))
    return statements


def _expand(command: Command, walk: Walk, text: str, depth: int) -> Iterator[str]:
    """The statements of a text and of the files that it includes."""
    for verb, rest in _CLIENT_LINE.findall(text):
        if verb.lower() in _INCLUDES:
            included = _file(command, walk, rest.strip("'\"; \r")) if depth else UNKNOWN
            yield from _expand(command, walk, included, depth - 1)
        elif verb in ("\\!", ".shell", ".system"):
            walk.run_text(rest, command)
        elif verb in ("\\o", "\\copy", ".output", ".once", ".backup", ".save"):
            walk.emit(Opaque(command))
    yield _CLIENT_LINE.sub("", text)


def _text(command: Command, walk: Walk, word: str) -> str:
    return _read(command, walk, stream_of(word) or Stream()) if word == UNKNOWN else word


def _file(command: Command, walk: Walk, word: str) -> str:
    return _read(command, walk, walk.content(word, command)) if word else ""


def _read(command: Command, walk: Walk, stream: Stream | None) -> str:
    """The text of a stream: "" if there is none, and UNKNOWN if there is no telling."""
    if stream is None or stream.text is not None:
        return stream and stream.text or ""
    makers = [each for each in stream.producers if each.program not in _KEEP_STATEMENTS]
    if makers or not stream.files:  # unlike mysqldump, pg_dump drops nothing unless told to
        adds = makers and all(each.program == "pg_dump" and not {"-c", "--clean"} & {*each.argv} for each in makers)
        return "" if adds else UNKNOWN
    here = replace(command, remote=None) if stream is command.stdin else command
    texts = (read_start(here, walk, path, _LARGEST_FILE) if _present(here, walk, path) else "" for path in stream.files)
    return "\n".join(UNKNOWN if text is None else text.lstrip("\ufeff") for text in texts)


def _present(command: Command, walk: Walk, path: str) -> bool:
    """Whether the file is there, or may be."""
    return bool(command.remote) or not known(path) or exists(command, walk, path)
