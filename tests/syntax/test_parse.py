import threading

import pytest

from shellguard.syntax import with_bashlex, with_tree_sitter
from shellguard.syntax.parse import Malformed, outline_of, parse
from tests.support.scripts import Lines

FORMS = [
    "a && b | c || ! d | e & f; g",
    "if a; then b; elif c; then d; elif e; then f; elif h; then i; elif j; then k; else g; fi > o",
    "if a & then b & fi",
    "until a; b; do c; done < i | d",
    "for x in a; do b & done",
    "f() { a; } > o; g() (b); f",
    "( (a) ); { { b; }; } && ! (c)",
    "! a && ! { b; }",
]


def both(text):
    return with_bashlex.read(outline_of(text)), with_tree_sitter.read(outline_of(text))


@pytest.mark.parametrize("text", FORMS)
def test_both_parsers_give_the_same_tree(text):
    first, second = both(text)
    assert first is not None and first == second


def test_both_parsers_agree_on_random_lines():
    lines = Lines(0)
    trees = [(text, *both(text)) for text in (lines.command(3) for _ in range(150))]
    assert [text for text, first, second in trees if second is None or first not in (None, second)] == []
    assert sum(first is not None for _, first, _ in trees) > 100


def test_tree_sitter_reads_what_bashlex_refuses():
    first, second = both("case x in a) b;; esac")
    assert first is None and second == parse("case x in a) b;; esac")


def test_the_parsers_see_structure_only():
    assert outline_of("x=1 cat <<E >o 'a;b' && [[ a || b ]] # c\n;\nE\n").text == "c && c ;"


@pytest.mark.parametrize(
    ("source", "value"),
    [(r"$'a\x41'", "aA"), ("\"a b\"'c'", "a bc"), (r'"c\d"', r"c\d"), ("x'$(a)'", "x$(a)"), (r"$'\303\251\0x'", "é")],
)
def test_words_are_decoded_from_the_source(source, value):
    assert parse(f"echo {source}").words[1].plain == value


@pytest.mark.parametrize(
    "text", ["'", '"', "`", "$(", "${", "(a", "a)", "a |", "| a", "a && && b", "fi", "if a; fi", "a >", "(a) b", "[[ a"]
)
def test_malformed(text):
    with pytest.raises(Malformed):
        parse(text)


def test_threads_do_not_disturb_each_other():
    texts = [" && ".join(["a | b"] * count) + "; (c)" for count in range(1, 13)]
    trees = {}
    threads = [threading.Thread(target=lambda text=text: trees.update({text: parse(text)})) for text in texts]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert trees == {text: with_tree_sitter.read(outline_of(text)) for text in texts}
