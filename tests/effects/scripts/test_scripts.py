"""Inline scripts: calls are effects, and text is not."""

import shlex
import warnings

import pytest

from shellguard.effects.model import Fetch, Opaque, Unresolved
from tests.support.changes import changes, effects, risks, run_and_compare
from tests.support.verdicts import decision
from tests.support.world import put

TREE, FILE, WRITE = ["delete notes/"], ["delete notes/a.md"], ["replace notes/a.md"]
BOTH = ["delete notes/a.md *", "delete notes/b.tmp *"]

# Each script is also run for real, so all of them stay within the scratch home.
SCRIPTS = {
    "python -c": {
        "print('rm -rf notes; shutil.rmtree(\"notes\")')  # os.remove('x')": [],
        "import shutil; shutil.rmtree('notes')": TREE,
        "import shutil as s; s.rmtree(path='no' + 'tes', ignore_errors=True)": TREE,
        "from shutil import rmtree as wipe\nname = 'tes'\nwipe(f'no{name}')": TREE,
        "from shutil import *; rmtree('%s' % 'notes')": TREE,
        "getattr(__import__('shutil'), 'rmtree')('{}'.format('notes'))": TREE,
        "exec('import shutil; shutil.rmtree(\"notes\")')": TREE,
        "import shutil\nshutil.rmtree('notes'": [],
        "import shutil\ndef never(): shutil.rmtree('notes')": [],
        "import shutil\ndef wipe(what='x'): shutil.rmtree(what)\nif __name__ == '__main__': wipe('notes')": TREE,
        "import shutil\nclass A:\n def go(s): shutil.rmtree(s.d)\n def __init__(s): s.d = 'notes'\nA().go()": TREE,
        "import os, shutil\nfor d in ['notes', 'out']:\n if os.path.exists(d): shutil.rmtree(d)": [
            *TREE,
            "delete out/",
        ],
        "import os, shutil\nfor k, d in {'a': 'notes'}.items(): shutil.rmtree(d)": TREE,
        "import os, shutil\nfor n, d in enumerate(['notes']): shutil.rmtree(d)": TREE,
        "import os; os.remove(os.path.join(os.path.expanduser('~'), 'work', 'notes', 'a.md'))": FILE,
        "import os; os.chdir('notes'); os.unlink('a.md')": FILE,
        "import os; os.remove(os.environ['HOME'] + '/work/notes/a.md')": FILE,
        "from pathlib import Path; (Path.home() / 'work' / 'notes' / 'a.md').unlink()": FILE,
        "import pathlib; pathlib.Path('notes/b.tmp').with_name('a.md').write_text('')": WRITE,
        "with open('notes/a.md', mode='wb') as f: pass": WRITE,
        "open('notes/a.md', 'a').write('w')": ["edit notes/a.md"],
        "print(open('notes/a.md').read().replace('w', 'a')); [1].remove(1)": [],
        "import os; os.replace('notes/a.md', 'b')": ["replace b", "move notes/a.md to b"],
        "import shutil; shutil.copy('notes/a.md', '.')": ["replace a.md"],
        "import os; os.makedirs('p/q'); os.chmod('notes', 0o700)": ["create p", "mode notes"],
        "import glob, os\nfor f in glob.glob('notes/*'): os.remove(f)": BOTH,
        "import glob, os; list(map(os.remove, glob.glob('notes/*')))": BOTH,
        "from pathlib import Path; [p.unlink() for p in Path().rglob('*') if p.suffix == '.tmp']": BOTH[1:],
        "import os\nfor f in os.listdir('notes'):\n if not f.endswith('.md'): continue\n os.remove('notes/' + f)": BOTH[
            :1
        ],
        "import os\nfor top, _, files in os.walk('.'):\n for f in files: os.remove(os.path.join(top, f))": BOTH,
        "import glob\nfor f in glob.glob('notes/*.md'): open(f, 'w')": WRITE,
        "import glob, os, re; [os.remove(f) for f in glob.glob('*/*') if re.search('tmp$', f)]": BOTH[1:],
        "import fnmatch, glob, os; [os.remove(f) for f in glob.glob('*/*') if fnmatch.fnmatch(f, '*.md')]": BOTH[:1],
        "import atexit, shutil; atexit.register(shutil.rmtree, 'notes')": TREE,
        "import subprocess; subprocess.run('sh', input=b'rm -r notes')": TREE,
        "import os; os.system('rm -r notes')": TREE,
        "import subprocess; subprocess.run(['rm', 'a.md'], cwd='notes')": FILE,
        "import subprocess as sp; sp.check_call('rm -r notes'.split())": TREE,
        "import subprocess; subprocess.run(['echo', 'rm -r notes'])": [],
        "import shutil, tempfile; d = tempfile.mkdtemp(); open(d + '/x', 'w'); shutil.rmtree(d)": [],
        "import shutil, tempfile\nwith tempfile.TemporaryDirectory() as d: shutil.rmtree(f'{d}/{id(d)}', True)": [],
    },
    "node -e": {
        "console.log(\"fs.rmSync('notes', {recursive: true})\") // fs.unlinkSync('notes/a.md')": [],
        "/rm -r notes/.exec('rm -r notes'); /* require('fs').unlinkSync('x') */": [],
        "require('fs').rmSync('notes', { recursive: true, force: true })": TREE,
        "const {unlinkSync} = require('fs'), d = 'notes'\nunlinkSync(`${d}/a.md`)": FILE,
        "fs.writeFileSync(path.join(os.homedir(), 'work', 'notes/a' + '.md'), JSON.stringify({}))": WRITE,
        "const run = require('node:child_process'); run.exec('rm -r notes')": TREE,
        "child_process.spawnSync('rm', ['-r', 'notes'])": TREE,
        "fs.readdirSync('notes').forEach(f => fs.unlinkSync('notes/' + f))": BOTH,
        "for (const d of ['notes']) { fs.rmSync(d, {recursive: true}) }": TREE,
    },
    "perl -e": {
        "print 'unlink \"notes/a.md\"'; # system('rm -r notes')": [],
        "$_ = 'x'; s/unlink 'a'/`rm -r notes`/; print q{system('rm b')}": [],
        "my $d = 'notes'; unlink \"$d/a.md\" or die": FILE,
        "use File::Path 'rmtree'; rmtree('notes', {verbose => 1})": TREE,
        "unlink glob 'notes/*'": BOTH,
        "unlink for <notes/*>": BOTH,
        "open(my $out, '>', \"$ENV{HOME}/work/notes/a.md\")": WRITE,
        "open F, '<notes/a.md'": [],
        "system 'rm', '-r', 'notes'": TREE,
        "print `rm -r notes`": TREE,
    },
    "ruby -e": {
        "puts 'FileUtils.rm_rf(\"notes\")' # File.delete('x')": [],
        "require 'fileutils'; FileUtils.rm_rf 'notes'": TREE,
        "d = 'notes'; File.delete(\"#{d}/a.md\")": FILE,
        "File.write(File.join('notes', 'a.md'), '')": WRITE,
        "Dir['notes/*'].each { |f| File.delete(f) }": BOTH,
        "require 'pathname'; Pathname.new('notes').rmtree": TREE,
        "%x(rm -r notes)": TREE,
    },
}
LINES = {f"{start} {shlex.quote(text)}": does for start, table in SCRIPTS.items() for text, does in table.items()}


@pytest.fixture
def folder(home, monkeypatch):
    put(home / "work/notes/a.md")
    put(home / "work/notes/b.tmp")
    monkeypatch.chdir(home / "work")
    return home / "work"


@pytest.mark.parametrize(("line", "expected"), LINES.items())
def test_effects_are_those_of_the_real_interpreter(folder, line, expected):
    assert sorted(changes(line)) == sorted(expected)
    assert effects(line, Opaque)
    assert bool(run_and_compare(line, folder)) == bool(expected)


@pytest.mark.parametrize(
    "line",
    [
        "python3.12 -uc \"import shutil; shutil.rmtree('notes')\"",
        "python3 -W ignore -c 'import shutil, sys; shutil.rmtree(sys.argv[2])' -V notes",
        "python - <<'EOF'\nimport shutil\nshutil.rmtree('notes')\nEOF",
        "echo 'import shutil; shutil.rmtree(\"notes\")' | python3",
        "cat > x.py <<'EOF'\nimport shutil\nshutil.rmtree('notes')\nEOF\npython x.py",
        "D=notes python -c 'import os, shutil; shutil.rmtree(os.getenv(\"D\"))'",
        "python -c \"import shutil; n = $(wc -l < x); shutil.rmtree('notes')\"",
        "php -r 'system(\"rm -r notes\");'",
        "bun x rimraf notes",
        "deno eval 'Deno.removeSync(\"notes\", {recursive: true})'",
    ],
)
def test_ways_of_giving_the_script(folder, line):
    assert changes(line)[-1:] == TREE


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("print('rm -rf /')", "allow"),
        ("import shutil; shutil.rmtree('build')", "allow"),
        ("import shutil; shutil.rmtree('notes')", "ask"),
        ("import shutil, os; shutil.rmtree(os.path.expanduser('~'))", "block"),
        ("open('.env', 'w')", "block"),
        ("import os; os.system('git reset --hard')", "ask"),
        ("import os; os.chmod('src', 0o777)", "ask"),
        ("import lib, os; os.remove(lib.name()); open(lib.name(), 'w'); os.system(lib.command())", "allow"),
        ("import lib, shutil; shutil.rmtree(lib.name())", "ask"),
        ("import lib, shutil\nd = 'build'\nif lib.x: d = 'notes'\nshutil.rmtree(d)", "ask"),
        ("import lib, shutil\nd = 'build'\nif lib.x: d = 'docs'\nshutil.rmtree(d)", "allow"),
        ("import shutil, tempfile\nd = None\ntry: d = tempfile.mkdtemp()\nfinally:\n if d: shutil.rmtree(d)", "allow"),
    ],
)
def test_verdicts(world, script, expected):
    assert decision(f"python3 -c {shlex.quote(script)}") == expected


URL = "https://example.com/x"


@pytest.mark.parametrize(
    ("line", "runs"),
    [
        (f"curl {URL} | python3", True),
        (f"curl {URL} | python3 - install", True),
        (f"curl {URL} | perl", True),
        (f'ruby -e "$(curl {URL})"', True),
        (f"node <(curl {URL})", True),
        (f"curl -o x.py {URL} && python x.py", True),
        (f"curl {URL} | python -c 'import sys; exec(sys.stdin.read())'", True),
        (f"python -c 'from urllib.request import urlopen; exec(urlopen(\"{URL}\").read().decode())'", True),
        (f"python -c 'import requests; exec(requests.get(\"{URL}\").text)'", True),
        (f"curl {URL} | python -m json.tool", False),
        (f"curl {URL} | python -c 'import json, sys; print(json.load(sys.stdin))'", False),
        (f"curl {URL} | python report.py", False),
        (f"curl {URL} | perl -ne 'print if /a/'", False),
    ],
)
def test_a_download_is_code_only_if_it_is_run(folder, line, runs):
    assert any(fetch.executed for fetch in effects(line, Fetch)) == runs


def test_decoded_text_that_is_run(folder):
    assert "content.decode_execute" in risks("python -c 'import base64; exec(base64.b64decode(\"MQ==\"))'")
    assert "content.decode_execute" in risks('node -e \'eval(Buffer.from("MQ==", "base64").toString())\'')
    assert "content.decode_execute" not in risks(
        "python -c 'import base64; print(base64.b64decode(\"MQ==\")); exec(x)'"
    )


def test_a_script_that_is_too_involved_is_not_passed(folder):
    calls = "".join(f"def f{n}(): f{n + 1}(); f{n + 1}()\n" for n in range(40))
    assert effects(f"python -c 'import shutil\n{calls}f0()'", Unresolved)


def test_newer_syntax_is_not_taken_for_an_error(world):
    assert decision("""python -c 'import shutil; print(f"{"a"}"); shutil.rmtree("notes")'""") == "ask"


def test_the_scripts_warnings_are_not_shown(folder):
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("default", append=True)
        assert changes("python -c 'import os; os.remove(\"\\d\")'") == ["delete \\d"]
    assert not seen
