"""Whatever arrives in the server's folder, it neither dies nor hangs, and it allows nothing that it would refuse."""

import glob
import os
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from shellguard import places
from shellguard.effects.model import UNKNOWN
from shellguard.server import client, declared, protocol
from shellguard.server.live import Live
from tests.support.shells import PROGRAMS, wrapped
from tests.support.waiting import eventually

KEYS = (
    "pid ppid run parent cwd declared variable item array alias function asked defined argument options "
    "shell unseen typed private to session version"
).split()
PIECES = [
    "",
    "=",
    "\n",
    "\\",
    '"',
    "$'",
    "$x",
    "${",
    "((",
    "declare -a x=(",
    "/",
    "-1",
    "9" * 30,
    "\udcff",
    "\u00e9",
    " ",
]


@pytest.fixture
def server():
    places.config_dir().mkdir(parents=True)
    places.config_file(None).write_text("approvals:\n  deny: ['*refused*']\n")
    with wrapped() as (server, _, env):
        server.env = env
        yield server


def verdict(server, line, **fields):
    known = {"cwd": places.home(), "pid": str(os.getpid()), "run": "r", "defined": "", "unknown": "x"}
    return client.call("line", server.folder, line=line, **known | fields)[0]


def noise(chance):
    return "".join(chance.choices(PIECES, k=chance.randrange(5)))


def test_odd_fields_never_allow_a_refused_line(server):
    chance = random.Random(1)
    for _ in range(200):
        fields = {key: noise(chance) for key in chance.sample(KEYS, chance.randrange(6))}
        assert verdict(server, "echo refused", **fields) in ("refuse", "fail", "need"), fields
    assert verdict(server, "true") == "allow"


def test_rubbish_in_files_and_on_the_bell(server):
    chance = random.Random(2)
    whole = protocol.request("n", "line", line="echo refused", cwd="/", defined="")
    with open(f"{server.folder}/bell", "wb", buffering=0) as bell:
        for slot in protocol.SLOTS:
            data = bytearray(whole[: chance.choice([len(whole), chance.randrange(len(whole))])])
            for _ in range(chance.randrange(4) if data else 0):
                data[chance.randrange(len(data))] = chance.randrange(256)
            with open(f"{server.folder}/q{slot}", "wb") as file:
                file.write(data)
                file.flush()
                os.utime(file.fileno(), (0, 0))  # as if their shells had died long ago
        bell.write(chance.randbytes(2000))
    assert [verdict(server, line) for line in ("true", "echo refused")] == ["allow", "refuse"]


@pytest.mark.parametrize("name", ["bash", "zsh"])
def test_a_shell_waits_for_a_slot(server, name):
    for slot in protocol.SLOTS:
        open(path := f"{server.folder}/q{slot}", "w").close()
        os.utime(path, (0, 0))
    assert subprocess.run([PROGRAMS[name], "-c", "exit 3"], env=server.env).returncode == 3


@pytest.mark.parametrize("name", ["bash", "zsh"])
@pytest.mark.parametrize("reply", [b"1.1 allow \n", b"allow\n", b"{nonce} permit \n", b"{nonce}0 allow \n", b"\n"])
def test_a_shell_takes_no_other_reply_for_an_allow(server, monkeypatch, name, reply):
    monkeypatch.setattr(protocol, "reply", lambda nonce, *_: reply.replace(b"{nonce}", nonce.encode()))
    assert subprocess.run([PROGRAMS[name], "-c", "true"], env=server.env, capture_output=True).returncode == 126


def test_an_oversize_request_is_refused(server, monkeypatch):
    monkeypatch.setattr(protocol, "MOST_BYTES", 1000)
    assert verdict(server, "true " * 1000) == "refuse"


def test_a_failure_of_the_server_is_no_allow(server):
    server.kinds["line"] = lambda *_: 1 / 0
    done = subprocess.run([PROGRAMS["bash"], "-c", "true"], env=server.env, capture_output=True, text=True)
    assert done.returncode == 126
    assert "ZeroDivisionError" in done.stderr


def test_verdicts_do_not_cross_and_descriptors_do_not_leak(server):
    def run(number):
        line = f"echo {'refused' if number % 2 else 'fine'} {number}"
        done = subprocess.run(
            [PROGRAMS[("bash", "zsh")[number % 3 == 0]], "-c", line], env=server.env, capture_output=True
        )
        assert done.returncode == 126 * (number % 2)
        assert line[5:].encode() in done.stdout + done.stderr

    def descriptors():
        eventually(lambda: not len(server.runs) and not glob.glob(f"{server.folder}/q[0-9]*"))
        return len(os.listdir("/dev/fd"))

    run(0), run(1)
    before = descriptors()
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(run, range(200)))
    assert descriptors() == before


def test_replies_survive_any_text():
    chance = random.Random(3)
    for _ in range(200):
        text = noise(chance).replace("\udcff", "\\n")
        assert protocol.read_reply(protocol.reply("n", "note", text)) == ("n", "note", text)


def test_declared_variables_are_read_as_bash_holds_them():
    chance = random.Random(4)
    pieces = [*PIECES, "\x1b", "\t", "'", "`", ")", '\ndeclare -x v0="fake"\n']
    values = ["".join(chance.choices(pieces, k=chance.randrange(6))) for _ in range(200)]
    script = (
        'n=0; for v; do declare "v$n=$v"; declare -p v$((n++)); done; a=("$@") s=([2]=x) e=(); declare -A m=([k]=v)'
    )
    for locale in ("C", "C.UTF-8"):
        argv = [PROGRAMS["bash"], "-c", script + "; declare -p a s e m", "-", *values]
        found = declared.variables(os.fsdecode(subprocess.check_output(argv, env={"LC_ALL": locale})))
        assert found == {f"v{n}": v for n, v in enumerate(values)} | {"a": values, "s": UNKNOWN, "e": [], "m": UNKNOWN}


@pytest.mark.parametrize(
    ("fields", "needs"),
    [
        ({"line": "ls $HOME", "variable": "HOME=/h", "defined": ""}, ""),
        ({"line": "ls $a ${b:-x} $((c+1)) $RANDOM", "defined": ""}, "$a $b $c $x"),
        ({"line": "l's' .. | g++"}, ".. g++ ls"),
        ({"line": "f", "function": "f=f() { g $v; }", "asked": "f"}, "$v g v"),
        ({"line": "echo ${!p}", "variable": "p=q", "defined": ""}, "$q"),
        ({"line": "shellguard off; __sg_call", "asked": "off"}, ""),
        ({"line": " ".join(f"w{n}" for n in range(999))}, "*"),
    ],
)
def test_only_what_the_line_leads_to_is_asked_for(fields, needs):
    live = Live(protocol.Message(protocol.request("n", "line", **fields)))
    assert " ".join(sorted(live.needs().split())) == needs


@pytest.mark.parametrize("name", ["bash", "zsh"])
def test_taken_slots_are_passed_over_in_silence(server, name):
    for slot in list(protocol.SLOTS)[1:]:
        open(f"{server.folder}/q{slot}", "w").close()
    done = subprocess.run([PROGRAMS[name], "-c", "echo fine"], env=server.env, capture_output=True)
    assert (done.stdout, done.stderr) == (b"fine\n", b"")
