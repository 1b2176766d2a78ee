"""Random shell lines, from a seed. They run only the stand-ins p and q, and write only the file `out`."""

import random

SETUP = "a='x y'; e=; g='*.txt'; f=dir/name.tar.gz; l=(one 'two words' ''); n=3; set -- first 'second one'; "
_ATOMS = r"""
w -n a.txt 'a␣b' "c␣d" \␣ \* '' "" "\d\$\\" '\' $'\x41\n\'' $'\u00e9' x'$(no)' "it's" é
$a "$a" ${a} $e "$e" $g "$g" $unset $1 "$2" $# "$@" $@ "$*" "${@:2}"
${l[1]} "${l[@]}" ${l[@]} "${l[*]}" ${#l[@]} "${l[@]/o/0}"
${e:-d} ${e-d} "${e:-"m␣n"}" ${e:-'m␣n'} ${e:-m␣n} "${e:-'q'}" ${a:+z} ${#f} ${a^^}
${f##*/} ${f#*.} ${f%.*} ${f%%.*} ${f/a/_} ${f//[ae]/} ${f/#dir/x} ${f:4:4} ${f:␣-2} "${f%"$e".gz}"
$((n*2-7/2)) $(echo␣s␣t) "$(echo␣"u␣v")" `echo␣w` "$(printf␣'%s-'␣1␣2)" $(basename␣$f) $(dirname␣"$f")
{1,2} {a..c} {01..3} {x,{y,z}} {,k} {o} {"m␣n",$n}
*.txt ?.txt [ab].* no* dir/* */ .h* "*"
""".split()


class Lines:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def word(self):
        atoms = [self.random.choice(_ATOMS) for _ in range(self.random.choice((1, 1, 2, 3)))]
        return "".join(atoms).replace("␣", " ")

    def simple(self):
        words = [self.word() for _ in range(self.random.randrange(4))]
        words += self.random.choice(([], [], [], ["2>out"], ["</dev/null"], ["~/h"]))
        self.random.shuffle(words)
        return " ".join((self.random.choice(("p", "q", "\\p", "'q'", "V=1 p")), *words))

    def command(self, depth=2):
        """One in which every part runs, since the stand-ins succeed."""
        if not depth or self.random.random() < 0.25:
            return self.simple()
        one, two = self.command(depth - 1), self.command(depth - 1)
        return self.random.choice(
            (
                f"{{ {one}; {two}; }}",
                f"{{ {one}\n{two}\n}} 2>out",
                f"( {one} && {two} )",
                f"{{ {{ ! {one}; }} || {two}; }}",
                f"( {one} | {two} )",
                f"( {one} & {two}; wait )",
                f"if {one}; then {two}; fi",
                f'for v in {self.word()} z; do p "$v"; {one}; done',
                f"while {one}; do {two}; break; done",
                f"case k in k) {one};; esac",
                f"{{ h{depth}() {{ {one}; }}; h{depth} {self.word()} z; }}",
                f'{{ : "$( {one} )"; }}',
                f"{{ : ${{e:-$( {one} )}}; }}",
                f"{{ : <<E\n$( {self.simple()} )\nE\n}}",
                "{ eval '" + one.replace("'", "'\\''") + "'; }",
                f"{{ a={self.random.choice(('$f', '$a$a', 'new'))}; {one}; }}",
            )
        )

    def mangled(self):
        """A line with a few characters cut out or put in. Never run it."""
        text = self.command()
        extras = [*"'\"`\\$(){}[]<>|&;#!*?~=\n\0\udcff\ud800", "<<E", "$((", "${", "[[ ", " ]]", ";;", " do ", "() "]
        for _ in range(self.random.randint(1, 4)):
            at = self.random.randrange(len(text) + 1)
            text = text[:at] + self.random.choice(extras) + text[at + self.random.randrange(3) :]
        return text
