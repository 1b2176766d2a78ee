"""Fork bombs that show in the text. Those that only show when followed are caught where calls are."""

import re

from shellguard.syntax import tree

_ENDLESS = r"(?:while ?\(?(?:True|true|1)\)? ?[:{]|loop ?(?:\{|do))\s{0,40}"
_FORK = r"(?:os\.|__import__\(.os.\)\.|pcntl_)?fork(?:\(\))?"
# In Perl, Ruby, Python or PHP: a loop that does nothing else. A server that forks has more in its loop.
IN_A_SCRIPT = re.compile(rf"(?m)(?:^|;) ?(?:{_FORK} while (?:fork|1|true)\b|{_ENDLESS}{_FORK}(?:[;\s}}]|end){{0,9}}\Z)")


def forks_itself(name: str, node: tree.Node, forked: bool = False) -> bool:
    """Whether the body of function `name` calls it in a new process, come what may."""
    match node:
        case tree.Simple():
            return forked and bool(node.words) and node.words[0].plain == name
        case tree.Block():
            leaves = (type(item) in (tree.Chain, tree.If, tree.Case, tree.For, tree.While) for item in node.items)
            before = next((at for at, may_leave in enumerate(leaves) if may_leave), len(node.items))
            return any(forks_itself(name, item, forked) for item in node.items[:before])
        case tree.Pipeline():
            return any(forks_itself(name, stage, True) for stage in node.stages)
        case tree.Subshell():
            return forks_itself(name, node.body, forked or node.background)
    return False
