"""Every command of a line is found, with the arguments and the folder that the shell would give it."""

import os

import pytest

from shellguard.effects.model import Action, Fetch, FileChange, Opaque, Printed, Shell, Unresolved
from shellguard.effects.walk import read_argv
from tests.support.lines import deleted, effects, reading, risks, short, table
from tests.support.world import git, put


@pytest.fixture(autouse=True)
def files(home, monkeypatch):
    for name in ("a.txt", "b.txt", ".hidden", "src/x.py", "src/deep/y.py", "../other/z"):
        put(home / "app" / name)
    (home / "app/link").symlink_to("../other")
    monkeypatch.chdir(home / "app")


STRUCTURE = r"""
true; rm a && rm b || rm c & rm d                           => a b c d
ls | rm a |& rm b                                           => a b
(rm a); { rm b; }; ! rm c; ! ! rm d                         => a b c d
if rm a; then rm b; elif rm c; then rm d; else rm e; fi     => a b c d e
while rm a; do rm b; done; until rm c; do rm d; done        => a b c d
case $(rm a) in $(rm b)|x) rm c;; (y) rm d;& *) rm e;; esac => a b c d e
case x in esac; case y in y) ;; z) rm a⏎esac                => a
for ((i=0; i<3; i++)); do rm a; done                        => a
select x in a b; do rm $x; done                             => a b
for x in a; { rm $x; }                                      => a
time rm a; time -p { rm b; }; coproc rm c; coproc N { rm d; } => a b c d
echo $(rm a) `rm b` "$(rm c)" <(rm d) >(rm e)               => a b c d e
echo ${x:-$(rm a)} 'a'$(rm b)'b' $(( $(rm c) + 1 ))         => a b c
echo $(case x in x) rm a;; esac) $( (rm b) ) $((rm c) )     => a b c
[[ -n $(rm a) && x =~ ^(a|b)$ ]]; [[ x =~ (#|$(rm b)) ]]; (( $(rm c) )) => a b c
x=$(rm a) y=(b $(rm c)); export z=$(rm d)                   => a c d
cat <<E⏎$(rm a) `rm b` \$(rm no)⏎E⏎rm c                     => a b c
cat <<A <<'B'⏎$(rm a)⏎A⏎$(rm no)⏎B⏎rm b                     => a b
cat <<-E | rm a⏎	text⏎	E⏎rm b                              => a b
cat <<E⏎x\⏎E⏎rm no⏎E⏎rm a                                   => a
echo "$(cat <<'E'⏎it's ) rm no⏎E⏎)"; rm a                   => a
echo $(cat <<E⏎text⏎E); rm a                                => a
rm >o a 2>&1 b                                              => a b
r\⏎m a # rm no                                              => a
echo a#b; rm a;# rm no                                      => a
f() { rm "$1"; }; f a; function g { f "$@"; }; g b          => a b
f() ( rm a ); f                                             => a
f() { rm no; }                                              =>
rm() { :; }; rm no; command rm a; bash -c 'rm b'            => a b
f() { rm "$1"; }; export -f f; echo a | xargs bash -c 'f $0' => a
eval 'rm a'; eval rm '$(echo b)'; c='rm c'; eval "$c"; $c   => a b c
trap 'rm -r "$d"/x' EXIT; d=a                               => a/x
d=a; trap 'rm $d' ERR; false; d=b                           => a b
(trap 'rm $d' EXIT; d=a)                                    => a
bash -c 'rm $1' _ a; sh -euc "rm b"; zsh -o pipefail -lc 'rm c' => a b c
echo rm a | sh; sh <<< 'rm b'; bash -s c <<'E'⏎rm $1⏎E      => a b c
source <(echo rm a); . /dev/stdin <<< 'rm b'; bash <(echo rm c) => a b c
echo 'rm $1' > s; sh s a; . ./s b; ./s c                    => a b c
echo 'x=a' > s; echo 'rm $x' >> s; bash < s                 => a
printf '#!/usr/bin/env bash\nrm a\n' > s; ./s               => a
echo 'a mr' | rev | sh; echo 726d2062 | xxd -r -p | sh; echo ez p | tr a-z n-za-m | sh => a b c
bash -n -c 'rm no'                                          =>
exit; rm a                                                  => a
false && rm a                                               => a
echo 'rm no' "rm no" x'$(rm no)'; git commit -m 'rm no'; grep 'rm no' a.txt; cat > f <<'E'⏎rm no⏎E =>
"""

WORDS = r"""
\rm 'a'"b"\c $'\x64\145' $"f"                               => abc de f
/bin/r[m] a                                                   => a
rm ~/a ~+/b '~'/c                                           => b ~/a ~/c
rm {a,b}{1..2} x{y}                                         => a1 a2 b1 b2 x{y}
rm *.txt src/*/*.py                                         => a.txt b.txt src/deep/y.py
rm "*".txt [!a].txt no*                                     => *.txt b.txt no*
shopt -s dotglob; rm *n                                     => .hidden
shopt -s nullglob; rm no* a                                 => a
shopt -s globstar; rm **/*.py                               => src/deep/y.py src/x.py
set -f; rm *.txt                                            => *.txt
rm -r !(src|link|a*) [[:alpha:]]rc                             => b.txt src
x='a b'; rm $x; IFS=:; y=c:d; rm $y                         => a b c d
x='*.txt'; rm $x                                            => a.txt b.txt
rm -r "$UNSET"/x ./$UNSET/y                                 => /x y
rm ${U:-a} ${U-b} ${HOME:+c} ${U:+no} ${V:=d} ${V}e         => a b c d de
x=p/q.tar.gz; rm ${x##*/} ${x%%.*} ${x/q/r} ${x:2:1} ${#x}  => 10 p/q p/r.tar.gz q q.tar.gz
x=a; y=x; rm ${!y} ${x^^} $((1+2*3))                        => 7 A a
x=(a 'b' c); x+=(d); x[0]=e; rm "${x[@]:1:2}" ${x[-1]} $x   => b c d e
set -- a b c; shift; rm "$@"                                => b c
x=a; x=b rm $x; rm $x                                       => a
x=a; (x=b); x=c | true; rm $x                               => a
x=a; f() { local x=b; rm $x; }; f; rm $x                    => a b
x=a; if make; then x=b; fi; rm $x                           => a b
x=a; rm -r $x{1,2}/b ${x}{1,2}  => /b a1 a2
x=a; unset x; rm ${x}b                                      => b
x=a; bash -c 'rm ${x}b'; export x; bash -c 'rm ${x}c'       => ac b
export x=a; sudo sh -c 'rm /$x'; env -u x sh -c 'rm ${x}b'  => /… b
read a b <<< 'x y'; rm $b; printf -v c %s%s p q; rm $c      => pq y
mapfile -t x < <(ls src); rm "${x[@]}"                      => deep x.py
rm -r $(pwd)/a $(dirname src/x.py) $(basename src/x.py .py) `echo b` => a b src x
rm -r $(realpath link) link/z link/../app/c link               => c link ~/other ~/other/z
rm $(ls *.txt | grep -v a) $(seq 2)                         => 1 2 b.txt
$(which rm) a; "$(command -v rm)" b                         => a b
rm $(make name) src/$(whoami) $RANDOM                       => src/… …
source ./env; rm ${UNSET}x                                  => …x
for f in a *.txt; do rm "$f"; done                          => a a.txt b.txt
x=a; while make; do rm $x; x=${x}a; done                    => a …
x=a; for i in 1 2; do x=b; break; x=no; done; rm $x         => b
printf '%s\n' a b | while read -r f; do rm "$f"; done       => a b
while read -r f; do rm "$f"; done < a.txt                   => …
"""

FOLDERS = r"""
cd src; rm a                                                => src/a
cd src && cd deep && cd .. && rm a                          => src/a
cd absent; rm a                                             => a
cd absent && rm a                                           => absent/a
cd absent || exit; rm a                                     => absent/a
cd absent && make; rm a                                     => a
set -e; cd absent; rm a                                     => absent/a
make; cd absent; rm a                                       => a absent/a
mkdir new; cd new; rm a                                     => new/a
rm -r src; cd src; rm a                                     => a src src/a
(cd src); cd src | true; rm a                               => a
ln -s ../other new; rm new/z; rm -r new => new new/z ~/other/z
ln -s ../other new; rm -r new/ => new ~/other
shopt -s autocd; src; rm a => src/a
make; if [ -d out ]; then cd out; rm a; fi => out/a
[ ! -d out ] && exit; cd out; rm a => out/a
[ -d out ] && cd out; rm a => a out/a
mkdir -p new/sub && cd $_; rm a => new/sub/a
mkdir src && cd src; rm a => a src/a
mv src new; rm new/*.py n*/deep/y.py => new/deep/y.py new/x.py
mv src new; find . -path './new/*' -name y.py -delete => new/deep/y.py
cd; rm a                                                    => ~/a
cd src; cd -; rm a                                          => a
pushd src; rm a; popd; rm b                                 => b src/a
cd link; rm a; cd ..; rm b                                  => b ~/other/a
cd -P link; cd ..; rm b                                     => ~/b
cd "$(make where)"; rm a                                    => a …/a
cd "$UNSET"; rm a                                           => a
CDPATH=src; cd deep; rm a                                   => src/deep/a
f() { cd src; }; f; rm a; eval cd deep; rm b                => src/a src/deep/b
"""

GUARDS = r"""
[ -n "$U" ] && rm -r "$U"/*                                 => (no match)/*
[ -z "$U" ] && exit 1; rm -r "$U"/*                         => (no match)/*
if [[ -d $U ]]; then cd "$U"; rm -r *; fi                   => (no match)/*
: "${U:?}"; rm -r "$U"/*                                    => (no match)/*
rm -r "${U:?}"/*                                            =>
[ -z "$U" ] && U=a; rm -r "$U"/*                            => a/*
d=a; case $U in x) d=b; rm $d;; y) d=no;; esac; rm $d => a b
case $U in "") ;; *) rm -r "$U"/*;; esac => (no match)/*
[ -n "$U" ] && rm a                                         => a
f() { [ -z "$(command -v x)" ] && rm a; }; f                => a
f() { case $1 in a) rm a;; b|c) rm b;; esac; }; f c         => b
f() { if [ "$1" = x ]; then rm a; else rm b; fi; }; f y     => b
"""

WRAPPERS = r"""
sudo -u me -E X=1 rm a; doas rm b; su -c 'rm c' me; runuser -u me -- rm d => a b c d
env -i X=1 rm a; env -C src rm b; env -S 'rm c' d           => a c d src/b
timeout -s KILL 5 rm a; nice -n 5 rm b; nohup rm c; setsid -f rm d => a b c d
command -p rm a; builtin eval rm b; exec -a x rm c; command -v rm no => a b c
watch -n 1 'rm a'; flock l rm b; flock l -c 'rm c'; busybox rm d => a b c d
/usr/bin/time -v rm a; stdbuf -oL rm b; ionice -c 3 rm c; taskset 1 rm d => a b c d
script -qc 'rm a' /dev/null; tmux new -d -s x 'rm b'; screen -dmS x rm c; echo rm d | at now => a b c d
echo a b | xargs rm; echo c | xargs -I% rm %.x; echo "'d'" | xargs -n1 -P2 rm => a b c.x d
printf '%s\0' a b | xargs -0 rm                             => a b
make list | xargs rm                                        => …
parallel rm {.}.o ::: a.c b.c; ls src | parallel -j2 rm     => a.o b.o deep x.py
"""

ZSH = r"""
rm *(.); echo *(om[1]) **/*(N.mh-1)                         => a.txt b.txt
rm *(D.) no*(N)                                             => .hidden a.txt b.txt
rm **/*.py                                                  => src/deep/y.py src/x.py
rm (a|c).txt                                                => a.txt
x='a b'; rm $x; y='c d'; rm $=y                             => a b c d
x=(a b c); rm $x[1] ${x[-1]}; y=(d e); rm $y                => a c d e
rm ${(f)"$(echo a; echo b)"}; x=c:d; rm ${(s.:.)x}          => a b c d
x=src/x.py; rm -r $x:h ${x:t:r}                                => src x
echo ${(j:,:)x} ${(kv)x} ${${x#a}%b} ${x:#a} ${+x} ${(%):-%n}; rm a => a
diff =(rm a) b; rm b &! rm c &| ls >! o >>! p &>! q         => a b c
for f (a b) rm $f; for f in c; rm $f; for f (d) { rm $f }   => a b c d
foreach f (a b)⏎rm $f⏎end; for k v (1 2) rm c               => a b c
repeat 3 rm a; repeat 2 do rm b; done; repeat 2 { rm c }    => a b c
() { rm $1 } a; function { rm b }; f() rm c; f              => a b c
{ rm a } always { rm b }; {rm c}                            => a b c
if [[ -f x ]] { rm a } elif (( x )) { rm b } else { rm c }; while (( x )) { rm d } => a b c d
case x; in (a|b)*) rm a;; ((c|d)) rm b;| (e) [[ x = (#b)(*) ]] && rm c;; esac => a b c
noglob rm *.txt; nocorrect rm a; =rm b                      => *.txt a b
setopt extended_glob; rm ^(src|link|a.txt)                  => b.txt
setopt extendedglob; rm -r ^*[kt] *.txt~no => a.txt b.txt src
echo a | read x; rm $x; ls <1-9>.txt                        => a
"""


@pytest.mark.parametrize(("line", "expected"), table(STRUCTURE + WORDS + FOLDERS + GUARDS + WRAPPERS))
def test_what_a_line_deletes(line, expected):
    assert deleted(line) == expected


@pytest.mark.parametrize(("line", "expected"), table(ZSH))
def test_zsh(line, expected):
    assert deleted(line, dialect="zsh") == expected
    assert reading(line).parsed, "zsh's syntax is read even if we were told that the shell is bash"


def test_the_top_of_a_repository(home):
    git(home / "app", "init", "-q")
    assert deleted('cd src; cd "$(git rev-parse --show-toplevel)"; rm a') == "a"


def test_the_live_shell():
    live = {
        "variables": {"dir": "a", "list": ["b", "c"]},
        "aliases": {"del": "rm -r", "please": "sudo ", "rm": "rm -i", "up": "cd src; rm d"},
        "functions": {"wipe": 'wipe () \n{ \n    rm -r "$1"\n}'},
        "arguments": ["bash", "rm e"],
    }
    assert deleted('del $dir; please del "${list[@]}"; \\del no; wipe f; eval "$1"; up', **live) == "a b c e f src/d"


def test_an_alias_of_this_line_may_not_apply_yet():
    assert deleted("alias rm=echo; rm a; alias x='rm b'\nx") == "a b"


def test_a_variable_that_was_not_sent_is_unknown():
    assert deleted("rm -r $dir/x", complete=False) == "…/x"


def test_a_fallback_for_mktemp_leaves_the_name_known(home):
    line = 't=$(mktemp -p {0} .t.XXX || {{ t={0}/.t.$$; : > "$t" && echo "$t"; }}); rm -f "$t"'
    assert ".t.XXX" in deleted(line.format(home)) and ".t.XXX" not in deleted(line.format(home / "absent"))


def test_mktemp_makes_a_new_temporary_name():
    first, second = deleted('d=$(mktemp -d); cd "$d"; rm -r * "$(mktemp)"', variables={"TMPDIR": "/var/tmp"}).split()
    assert first.startswith("/var/tmp/tmp.") and first.endswith("/*") and not second.startswith(first[:-2])


def test_matches_are_bulk_even_through_a_variable():
    changes = effects('rm a; rm no*; for f in *.txt; do rm "./$f"; done', FileChange)
    assert [change.bulk for change in changes] == [False, True, True, True]


def test_sudo_marks_all_that_runs_behind_it():
    commands = reading("ls; sudo env sh -c 'rm a'").commands
    assert [command.program for command in commands if command.sudo] == ["sudo", "env", "sh", "rm"]


@pytest.mark.parametrize(
    ("line", "expected"),
    table(r"""
    ls > a >> b 2> c &> d >| e <> f >& g        => replace:a edit:b replace:c replace:d replace:e edit:f replace:g
    > a; exec 3> b; exec {fd}>> c               => replace:a replace:b edit:c
    { ls; } > a; (ls) > b; for x in 1; do :; done > c; [[ x ]] > d => replace:a replace:b replace:c replace:d
    f() { ls; } > a; f                          => replace:a
    ln -s a.txt new; ls > new => create:new replace:new replace:a.txt
    ln a.txt new; ls > new => create:new replace:new replace:a.txt
    ls > link/z                                 => replace:~/other/z
    ls > /dev/null 2>&1 >&2 3>&- > /dev/tty 2> /dev/stderr < a > >(wc) =>
    echo '>' a; [[ a > b ]]; (( a > b ))        =>
    """),
)
def test_redirections(line, expected):
    assert " ".join(f"{c.action.value}:{short(c.path)}" for c in effects(line, FileChange)) == expected


@pytest.mark.parametrize(
    "line",
    [
        "$(which python) x.py",
        '"$(brew --prefix)/bin/tool" x',
        "source ./env; $EDITOR f",
        "source ./env; $PIP install -r requirements.txt",
        'eval "$(pyenv init -)"',
        'eval "$(ssh-agent -s)"',
        "eval $(grep -v '^#' .env | xargs)",
        'eval "$(conda shell.bash hook)"; eval "$(fnm env)"; eval "$(minikube docker-env)"; source <(fzf --bash)',
        "$(pyenv which python) x.py; $(type -p make)",
        "echo ls >> a.txt; sh a.txt",
        "source <(kubectl completion bash)",
        "sh < a.txt",
        "sh a.txt",
        "./configure",
    ],
)
def test_everyday_unknowns_are_only_opaque(line):
    assert effects(line, Opaque) and not effects(line, Unresolved)


@pytest.mark.parametrize(
    "line",
    [
        "$(cat a.txt) -rf src",
        "$(./pick) src",
        "source ./env; $EDITOR -rf src",
        "source ./env; $TOOL src",
        'eval "$(./generate)"',
        "cat a.txt | sh",
        "python3 generate.py | sh",
        "$(echo xm | sed s/x/r/) a.txt",
        'read cmd; eval "$cmd"',
        'source ./env; bash -c "$cmd"',
        "ls | sed 's/^/rm /' | sh",
        "echo 'unclosed",
        "if true; then ls",
        "ls &&",
        "bash -c 'ls )'",
    ],
)
def test_what_cannot_be_read_is_unresolved(line):
    assert effects(line, Unresolved)


def test_the_commands_before_a_syntax_error_are_found():
    result = reading("rm a\n)")
    assert not result.parsed and [type(effect) for effect in result.effects] == [Unresolved, FileChange]


@pytest.mark.parametrize("line", ["ls -l | grep x | wc -l", "cat a.txt; echo $(date); cd src && pwd", "# note", ""])
def test_looking_has_no_effect(line):
    assert [effect for effect in reading(line).effects if not isinstance(effect, Printed)] == []


@pytest.mark.parametrize(
    ("line", "expected"),
    table("""
    curl URL | sh                               => piped
    curl URL | tee f | sudo bash -s -- -y       => piped
    bash <(curl URL)                            => piped
    sh -c "$(curl URL)"                         => piped
    sh -c "set -e; $(curl URL)"                 => piped
    x=$(curl URL); eval "$x"                    => piped
    $(curl URL)                                 => piped
    curl URL > s; chmod +x s; ./s               => saved
    curl -o s URL && sh s                       => saved
    x=$(curl URL); sh -c "echo $x"              =>
    curl URL | sh a.txt                         =>
    """),
)
def test_downloads_that_are_run(line, expected):
    run = [fetch for fetch in effects(line.replace("URL", "https://example.com/x"), Fetch) if fetch.executed]
    assert {"piped" if fetch.piped_to_shell else "saved" for fetch in run} == set(expected.split())


@pytest.mark.parametrize(
    ("line", "expected"),
    table("""
    cat a.txt | head -1; head < b.txt           => a.txt b.txt
    echo "x $(<a.txt)" >&2                      => a.txt
    cat a.txt > f; x=$(cat b.txt)               =>
    """),
)
def test_files_that_reach_the_screen(line, expected):
    assert [short(file) for effect in effects(line, Printed) for file in effect.stream.files] == expected.split()


@pytest.mark.parametrize(
    "line",
    [
        ":(){ :|:& };:",
        ": ( ) { : | : & }",
        "bomb()\n{\n  bomb &\n  bomb\n}\nbomb",
        "function f { (f; f) & }; f",
        'f(){ g=f; $g "x$1" | $g & }; f',
        "f(){ while :; do f & done; }; f",
        "a(){ b|b& }; b(){ a|a& }; a",
        "bash -c ':(){ :|:& };:'",
        "x='eval $x | eval $x &'; eval $x",
        "echo '$0 | $0 &' > s; ./s",
        "perl -e 'fork while fork'",
        "python3 -c 'import os\nwhile True: os.fork()'",
        "ruby -e 'loop { fork }'",
    ],
)
def test_fork_bombs(line):
    assert "shell.fork_bomb" in risks(line)


@pytest.mark.parametrize(
    "line",
    [
        'f(){ for d in "$1"/*/; do [ -d "$d" ] && f "$d" | sort; done; }; f src',
        'f(){ [ "$1" -gt 3 ] && return; f $(($1 + 1)) & }; f 0',
        "retry(){ make || retry; }; retry",
        'ls(){ command ls "$@" | less; }; ls',
        "python3 -c 'import os\nwhile True:\n  os.fork() or exit()\n  os.wait()'",
    ],
)
def test_recursion_that_is_no_bomb(line):
    assert "shell.fork_bomb" not in risks(line) and not effects(line, Unresolved)


def test_final_arguments_are_not_expanded():
    result = read_argv(["rm", "$HOME", "*.txt"], Shell(os.getcwd()))
    assert [(short(e.path), e.action) for e in result.effects] == [("$HOME", Action.DELETE), ("*.txt", Action.DELETE)]


def test_a_shell_that_is_started_is_no_inline_script():
    assert [type(e) for e in read_argv(["sh", "-c", "rm a"], Shell(os.getcwd())).effects] == [FileChange]
    assert risks("sh -c ls") == {"shell.inline"}
