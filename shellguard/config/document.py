"""A config file's bytes -> YAML nodes, which keep their line numbers and the text that was typed."""

import re

import yaml

from shellguard.errors import ConfigError


def error(path: str, line: int, cause: str) -> ConfigError:
    return ConfigError(f"{path}, line {line}: {cause}")


def decode(data: bytes, path: str) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as fault:
        raise error(path, data.count(b"\n", 0, fault.start) + 1, "this is not UTF-8 text; save it as UTF-8") from None


def is_empty(node: yaml.Node | None) -> bool:
    return node is None or node.tag == "tag:yaml.org,2002:null"


def compose(text: str, path: str) -> yaml.Node | None:
    try:
        documents: list[yaml.Node] = [node for node in yaml.compose_all(text, yaml.SafeLoader) if not is_empty(node)]
    except yaml.MarkedYAMLError as fault:
        raise error(path, *_explain(fault, text)) from None
    except yaml.reader.ReaderError as fault:
        line = text.count("\n", 0, fault.position) + 1
        raise error(path, line, "a control character is not allowed; save the file as plain UTF-8 text") from None
    except (ValueError, OverflowError):  # PyYAML lets these out for an escape that is no character
        line = text.count("\n", 0, max(0, text.find("\\U"))) + 1
        raise error(path, line, "a backslash starts an escape between double quotes; use single quotes") from None
    except RecursionError:
        raise error(path, 1, "it is nested too deeply") from None
    if len(documents) > 1:
        raise error(path, documents[1].start_mark.line + 1, "a second YAML document starts here; remove the ---")
    return documents[0] if documents else None


def _explain(fault: yaml.MarkedYAMLError, text: str) -> tuple[int, str]:
    """The line and the cause. PyYAML's own message quotes the file, which may hold a secret."""
    context, problem = fault.context or "", fault.problem or ""
    opened = any(part in context for part in ("quoted scalar", "flow", "simple key", "alias"))
    mark = fault.context_mark if opened else fault.problem_mark
    line, at = (mark.line + 1, mark.index) if mark else (1, 0)
    if "alias" in context + problem:
        return line, 'a value that starts with * must be quoted, as in "*.example.com"'
    if "'\\t'" in problem:
        return line, "YAML does not allow a tab here; use spaces"
    if "escape" in problem:
        return line, "a backslash starts an escape between double quotes; use single quotes"
    if "quoted scalar" in context:
        return line, "a quote is not closed"
    if "simple key" in context:
        return line, "expected `key: value`, with a space after the colon"
    if "mapping values" in problem:
        return line, "unexpected colon; check the indentation and the line above, and quote a value that holds `: `"
    if "cannot start any token" in problem:
        return line, f"a value that starts with {text[at]} must be quoted"
    if "block" in context:
        return line, "check the indentation, and that a value with special characters is quoted as a whole"
    return line, "invalid YAML: " + re.sub(r",? but (?:found|got) .*| '.{4,}'", "", problem)
