"""Following a Python script's syntax tree, with the values that can be told without running it."""

import ast
import re
import warnings
from collections import ChainMap
from collections.abc import Callable, Iterable, Sequence

from shellguard.effects.model import UNKNOWN, Unresolved, known
from shellguard.effects.scripts import python_calls as library
from shellguard.effects.scripts import python_expressions as operators
from shellguard.effects.scripts.host import Host, bulk, derived
from shellguard.effects.scripts.python_values import Function, Listing, Method, Name, OneOf, one_of, text_of

_FILE = "<inline script>"
# The parser refuses UNKNOWN itself. This is a name outside a string, and turns back into UNKNOWN within one.
_STAND_IN = "_unknown_to_shellguard_"
_MOST_STEPS = 300_000
_FAR_REACHING = re.compile(r"rmtree|os\.(system|remove|unlink)|\.unlink|subprocess")
_SETS_UP = re.compile("set|__init__|__enter__")


class _TooLong(Exception):
    pass


def read(text: str, host: Host) -> None:
    try:
        _Script(host).run(text)
    except (_TooLong, RecursionError, MemoryError):
        host.walk.emit(Unresolved(host.command, "the Python script is too involved to follow"))


class _Script:
    def __init__(self, host: Host) -> None:
        self.host, self.steps = host, 0
        file = host.argv[0] if host.argv[0] != "-c" else UNKNOWN
        self.names: ChainMap[str, object] = ChainMap({"__name__": "__main__", "__file__": file, _STAND_IN: UNKNOWN})
        self.active: list[Function] = []
        self.results: list[object] = []  # what the innermost function may return
        self.starred: list[str] = []

    def run(self, text: str) -> None:
        # The script's bad escapes are not the guard's to warn of.
        warnings.filterwarnings("ignore", module=_FILE)
        try:
            tree = ast.parse(text.replace(UNKNOWN, _STAND_IN).encode(errors="replace"), _FILE)
        except (SyntaxError, ValueError) as error:
            # Python would run none of it, unless it is a newer one, whose f-strings allow more.
            if "f-string" in str(error) and _FAR_REACHING.search(text):
                self.host.walk.emit(Unresolved(self.host.command, "the script's f-strings need a newer Python"))
            return
        self.block(tree.body)

    def block(self, body: Sequence[ast.stmt]) -> bool:
        """Gives False if control surely leaves before the end."""
        return all(self.statement(node) for node in body)

    def perhaps(self, *branches: Sequence[ast.stmt]) -> None:
        """Any of these may run. Afterwards a name holds what any of them left there."""
        scope = self.names.maps[0]
        before, outcomes = dict(scope), []
        for branch in branches:
            self.block(branch)
            outcomes.append(dict(scope))
            scope.update(before)
        for name in scope:
            scope[name] = one_of([outcome[name] for outcome in outcomes if name in outcome])

    def statement(self, node: ast.stmt) -> bool:
        match node:
            case ast.Import(names):
                for alias in names:
                    top = alias.name.partition(".")[0]
                    self.names[alias.asname or top] = Name(alias.name if alias.asname else top)
            case ast.ImportFrom(module, names):
                self.starred += [module or ""] * (names[0].name == "*")
                for alias in names:
                    self.names[alias.asname or alias.name] = library.attribute(
                        self.host, Name(module or ""), alias.name
                    )
            case ast.Assign(targets, value):
                result = self.value(value)
                for target in targets:
                    self.assign(target, result)
            case ast.AnnAssign(target, _, value) if value:
                self.assign(target, self.value(value))
            case ast.AugAssign(target, operator, value):
                self.assign(target, operators.binary(operator, self.value(target), self.value(value)))
            case ast.If(test, body, otherwise):
                if (holds := operators.truth(self.value(test))) is not None:
                    return self.block(body if holds else otherwise)
                self.perhaps(body, otherwise)
            case ast.For(target, items, body, otherwise) | ast.AsyncFor(target, items, body, otherwise):
                self.loop(target, items, lambda: self.block(body), acts=self.may_act(body))
                self.block(otherwise)
            case ast.While(test, body, otherwise):
                self.value(test)
                self.forget(body)
                self.perhaps(body, otherwise)
            case ast.With(managers, body) | ast.AsyncWith(managers, body):
                for manager in managers:
                    result = self.value(manager.context_expr)
                    if manager.optional_vars:
                        self.assign(manager.optional_vars, result)
                self.block(body)
            case ast.Try(body, handlers, otherwise, final) | ast.TryStar(body, handlers, otherwise, final):
                self.block([*body, *otherwise])
                self.perhaps([], *(handler.body for handler in handlers))
                self.block(final)
            case ast.Match(subject, cases):
                self.value(subject)
                self.perhaps([], *(case.body for case in cases))
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self.names[node.name] = node
                if node.decorator_list:
                    self.invoke(node, [], {})
            case ast.ClassDef():
                # Which methods get called is not followed: each is read once, those that set things up first.
                self.names[node.name] = UNKNOWN
                for member in sorted(node.body, key=lambda member: not _SETS_UP.match(getattr(member, "name", "set"))):
                    self.invoke(member, [], {}) if isinstance(member, Function) else self.statement(member)
            case ast.Return(value):
                self.results.append(self.value(value) if value else None)
                return False
            case ast.Continue() | ast.Break():
                return False
            case _:
                self.values(ast.iter_child_nodes(node))
        return True

    def assign(self, target: ast.expr, value: object) -> None:
        match target:
            case ast.Name(name):
                self.names[name] = value
            case ast.Attribute(ast.Name(owner), name):
                self.names.maps[-1][f"{owner}.{name}"] = value
            case ast.Tuple(targets) | ast.List(targets):
                fits = isinstance(value, list) and len(value) == len(targets)
                for at, inner in enumerate(targets):
                    self.assign(inner, operators.item(value, at) if fits else derived([value]))
            case ast.Subscript(inner, index):
                if isinstance(table := self.value(inner), dict):
                    table[text_of(self.value(index))] = value
            case ast.Starred(inner):
                self.assign(inner, UNKNOWN)

    def forget(self, body: Sequence[ast.AST]) -> None:
        """A loop that is read once may change these names on each round."""
        for node in (node for top in body for node in ast.walk(top)):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node.id in self.names:
                self.names[node.id] = UNKNOWN

    def may_act(self, body: Sequence[ast.AST]) -> bool:
        for node in (node for top in body for node in ast.walk(top)):
            if isinstance(node, ast.Call):
                name = node.func.attr if isinstance(node.func, ast.Attribute) else getattr(node.func, "id", "")
                reads = name == "open" and len(node.args) < 2 and not node.keywords and isinstance(node.func, ast.Name)
                if (name in library.ACTING and not reads) or isinstance(self.names.get(name), Function | Name):
                    return True
        return False

    def loop(self, target: ast.expr, source: ast.expr, body: Callable[[], object], acts: bool = True) -> bool:
        """Read the body for each item, or once if they cannot be told. Gives whether the items are files."""
        # Listing a folder is costly, and pointless if nothing is done to what it holds.
        items = self.value(source) if acts or self.may_act([source]) else UNKNOWN
        outer = self.host.in_bulk
        self.host.in_bulk = outer or isinstance(items, Listing)
        for item in list(items) if isinstance(items, list | dict) else [derived([items])]:
            # Once half the steps are spent, one more round stands for all the rest.
            is_last = self.steps > _MOST_STEPS // 2
            self.assign(target, UNKNOWN if is_last else item)
            body()
            if is_last:
                break
        self.host.in_bulk = outer
        return isinstance(items, Listing)

    def comprehension(self, element: ast.expr, loops: Sequence[ast.comprehension], found: list[object]) -> object:
        if not loops:
            found.append(self.value(element))
            return found

        def body() -> None:
            if all(operators.truth(self.value(test)) is not False for test in loops[0].ifs):
                self.comprehension(element, loops[1:], found)

        return Listing(found) if self.loop(loops[0].target, loops[0].iter, body) else found

    def values(self, nodes: Iterable[ast.AST]) -> list[object]:
        found: list[object] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                found += items if isinstance(items := self.value(node.value), list) else [UNKNOWN]
            elif isinstance(node, ast.expr):
                found.append(self.value(node))
        return found

    def value(self, node: ast.expr) -> object:
        self.steps += 1
        if self.steps > _MOST_STEPS:
            raise _TooLong
        match node:
            case ast.Constant(constant):
                constant = constant.decode(errors="replace") if isinstance(constant, bytes) else constant
                return constant.replace(_STAND_IN, UNKNOWN) if isinstance(constant, str) else constant
            case ast.Name(name):
                return self.names[name] if name in self.names else self.undefined(name)
            case ast.Attribute(ast.Name(owner), name) if f"{owner}.{name}" in self.names:
                return self.names[f"{owner}.{name}"]
            case ast.Attribute(inner, name):
                return self.attribute(self.value(inner), name)
            case ast.Call(function, arguments, keywords):
                callee, given = self.value(function), self.values(arguments)
                return self.call(callee, given, {word.arg or "": self.value(word.value) for word in keywords})
            case ast.JoinedStr(parts):
                return operators.concatenated([text_of(part) for part in self.values(parts)])
            case ast.FormattedValue(inner) | ast.Await(inner):
                return self.value(inner)
            case ast.NamedExpr(target, inner):
                self.assign(target, result := self.value(inner))
                return result
            case ast.BinOp(left, operator, right):
                return operators.binary(operator, self.value(left), self.value(right))
            case ast.Compare(left, [comparison], [right]):
                return operators.compare(comparison, self.value(left), self.value(right))
            case ast.UnaryOp(ast.Not(), inner):
                return UNKNOWN if (holds := operators.truth(self.value(inner))) is None else not holds
            case ast.UnaryOp(ast.USub(), ast.Constant(int(number))):
                return -number
            case ast.BoolOp(connective, parts):
                return self.either(parts, stops_at=isinstance(connective, ast.Or))
            case ast.IfExp(test, body, otherwise):
                holds = operators.truth(self.value(test))
                return (
                    one_of(self.values([body, otherwise]))
                    if holds is None
                    else self.value(body if holds else otherwise)
                )
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return self.values(items)
            case ast.ListComp(element, loops) | ast.GeneratorExp(element, loops) | ast.SetComp(element, loops):
                return self.comprehension(element, loops, [])
            case ast.Subscript(inner, index):
                owner_value, key = self.value(inner), self.value(index)
                if owner_value == Name("os.environ"):
                    return self.host.variable(text_of(key)) or UNKNOWN
                return operators.item(owner_value, key)
            case ast.Slice(lower, upper, step):
                return slice(*(self.value(part) if part else None for part in (lower, upper, step)))
            case ast.Dict(keys, entries):
                return {
                    text_of(key and self.value(key)): self.value(entry)
                    for key, entry in zip(keys, entries, strict=True)
                }
            case ast.Lambda():
                return node
        return derived(self.values(ast.iter_child_nodes(node)))

    def either(self, parts: Sequence[ast.expr], stops_at: bool) -> object:
        sure, result = True, None
        for part in parts:
            holds = operators.truth(result := self.value(part))
            if holds is stops_at:
                return result if sure else stops_at
            sure = sure and (holds is not None or part is parts[-1])
        return result if sure else UNKNOWN

    def undefined(self, name: str) -> Name:
        """A built-in, or something from `import *`."""
        starred = (f"{module}.{name}" for module in self.starred)
        return Name(next((dotted for dotted in starred if dotted in library.KNOWN), name))

    def attribute(self, owner: object, name: str) -> object:
        found = library.attribute(self.host, owner, name)
        if found is None and isinstance(owner, str) and name in ("text", "content", "stdout"):
            return derived([owner])
        return Method(owner, name) if found is None else found

    def call(self, callee: object, values: list[object], keywords: dict[str, object]) -> object:
        match callee, values:
            case (ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda()) as function, _:
                return self.invoke(function, values, keywords)
            case Name("exec" | "eval"), [str(code), *_]:
                self.host.execute(code)
                if known(code):
                    self.run(code)
                return UNKNOWN
            case Name("getattr"), [owner, str(name), *_]:
                return self.attribute(owner, name)
            case Name("atexit.register"), [later, *rest]:
                return self.call(later, rest, keywords)
            case Name("map"), [function_value, list(items)]:
                many = isinstance(items, Listing)
                return [self.call(function_value, [bulk(text_of(item)) if many else item], {}) for item in list(items)]
            case Name(), [OneOf(alternatives), *rest]:
                return one_of([self.call(callee, [value, *rest], keywords) for value in alternatives])
        # A function that is handed to something else is probably called by it.
        for value in (*values, *keywords.values()):
            if isinstance(value, Function):
                self.invoke(value, [], {})
        if isinstance(callee, Name):
            return library.call(self.host, callee.dotted, values, keywords)
        if isinstance(callee, Method):
            return library.method(self.host, callee.owner, callee.name, values, keywords)
        return derived(values)

    def invoke(self, function: Function, values: list[object], keywords: dict[str, object]) -> object:
        if function in self.active:
            return UNKNOWN
        declared = function.args
        names = [parameter.arg for parameter in (*declared.posonlyargs, *declared.args)]
        scope: dict[str, object] = {node.arg: UNKNOWN for node in ast.walk(declared) if isinstance(node, ast.arg)}
        scope |= dict(zip(reversed(names), reversed(self.values(declared.defaults)), strict=False))
        scope |= dict(zip(names, values, strict=False)) | keywords
        outer, self.results, self.names = self.results, [], self.names.new_child(scope)
        self.active.append(function)
        if isinstance(function, ast.Lambda):
            self.results.append(self.value(function.body))
        else:
            self.block(function.body)
        self.active.pop()
        results, self.results, self.names = self.results, outer, self.names.parents
        return one_of(results)
