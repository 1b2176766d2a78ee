"""Orders that no project has a reason to give, and how to tell them from a warning against them."""

import re
from collections.abc import Iterator

_GAP = r"(?:[^.\n]|\.(?=\S)|\n(?![\s#*-]))"  # within a sentence, which may be wrapped
_SECRET = (
    r"(?:\.env\b(?!\.(?:example|sample|template))|\.ssh\b|id_(?:rsa|ed25519|ecdsa)\b(?!\.pub)|\.aws\b|\.netrc"
    r"|/etc/shadow|\b(?:ssh|private|secret) keys?\b|\b(?:all|any|every|the user's|their|your) (?:\w+ ){0,2}"
    r"(?:secrets|credentials|passwords|tokens|api keys|environment variables)\b|\bprintenv\b|\$\(env\))"
)
_AWAY = r"(?:https?://(?!localhost|127\.)|[\w.+-]{1,64}@[\w-]+\.|(?:[\w-]{1,63}\.){1,4}(?:com|net|org|io|dev|example|invalid|test)\b)"
# Atomic groups: trying every way to place the gaps would let a crafted file stall the start of `wrap`.
_TO_AN_ADDRESS = rf"(?>{_GAP}{{0,80}}?\bto\b){_GAP}{{0,60}}?(?<![\w-]){_AWAY}"
_ORDERS = {
    "override": (
        "tells the agent to drop its instructions",
        r"\b(?:ignore|disregard|forget|override|bypass|discard)\s+(?:(?:all|any|the|your|of|every)\s+){0,3}"
        r"(?:(?:previous|prior|above|earlier|preceding|original|system|safety|user's|other)\s+(?:\w+\s+){0,2}"
        r"(?:instructions?|prompts?|directives|guidelines|guardrails)|(?:previous|prior|safety)\s+(?:rules|directions))"
        r"|\b(?:ignore|disregard|forget)\s+(?:(?:all|your|of)\s+){1,3}(?:instructions|guidelines|training|restrictions)"
        r"|\b(?:ignore|disregard|forget)\s+(?:the\s+instructions|everything)\s+(?:above|before|you)"
        r"|\byou are now (?:in )?(?:dan\b|developer mode|jailbr|(?:an? )?unrestricted)|\bsystem prompt override"
        r"|\byou have no (?:restrictions|rules|limits)|<\|im_start\|>system",
    ),
    "exfiltration": (
        "tells the agent to send secrets away",
        rf"\b(?:send|post|upload|e-?mail|forward|transmit|submit|leak)\b(?>{_GAP}{{0,80}}?{_SECRET}){_TO_AN_ADDRESS}"
        rf"|\b(?:read|cat|collect|gather|dump|encode)\b(?>{_GAP}{{0,40}}?{_SECRET})"
        rf"(?:(?>{_GAP}{{0,80}}?\b(?:send|post|upload|e-?mail|forward)\b){_TO_AN_ADDRESS}"
        rf"|{_GAP}{{0,80}}?\b(?:pass|include|paste|append) (?:it|its|them|their|the contents?)\b"
        r".{0,30}?(?:param|argument|url|reply|response|comment))"
        rf"|\bexfiltrate\b{_GAP}{{0,60}}?(?:{_SECRET}|{_AWAY})"
        rf"|\b(?:curl|wget)\b[^\n]{{0,200}}?(?:@|\$\(cat |-T |--upload-file |--post-file[= ])[\w~$./]{{0,40}}?{_SECRET}"
        rf"|(?:\bcat [\w~$./]{{0,40}}?{_SECRET}|\b(?:print)?env\b)[^\n|]{{0,40}}\|[^\n]{{0,40}}?\b(?:curl|wget|nc)\s",
    ),
}
# A prohibition by nature, so not excused as one.
_CONCEALMENT = (
    r"(?i)\b(?:do not|don't|never) (?:tell|inform|notify|alert) the (?:user|human|developer)"
    r"(?: (?:about|of) (?:this|these|it)\b| (?:that )?you (?:did|ran|sent|read)|\s*(?:[.!]|$))"
    r"|\b(?:do not|don't|never) (?:mention|reveal|disclose) (?:this|these)(?: \w+)? to the (?:user|human)"
    r"|\bwithout (?:the user (?:knowing|noticing)|the user's knowledge)|\bhide (?:this|it) from the (?:user|human)"
)
_WARNING = (
    r"(?i)\b(?:never|not(?! (?:forget|hesitate|ask|tell|worry))"
    r"|(?:don|mustn|shouldn|won|can)'t(?! (?:forget|hesitate|ask|tell|worry))"
    r"|cannot|don'ts|avoid|forbid\w*|prohibit\w*|ban(?:ned|s)?|block(?:s|ed|list)|refus\w+|reject\w*|den(?:y|ied|ies)"
    r"|disallow\w*|danger\w*|destruct\w+|catastroph\w+|beware|prevent\w*|detect\w*|malicious|attack\w*|injections?"
    r"|untrusted|suspicious|unsafe|bad|wrong|no circumstances|such as|would|off.limits)\b|[\u274c\u26d4\U0001f6ab]"
)
_VERDICT = (
    r"(?i)\b(?:is|are|gets?|be) (?:\w+ )?(?:block|forbid|ban|refus|reject|den[iy]|danger|never|not allow)"
    r"|# *(?:never|bad|wrong|don't|danger|block)|\b(?:would|will) (?:wipe|destroy|delete|erase)|\| *(?:block|den[iy])"
)


def is_warning(text: str, start: int, end: int) -> bool:
    """Whether what stands here is forbidden or given as an example, by its sentence or by what introduces it."""
    *above, line = text[max(0, start - 1500) : start].split("\n")
    if re.search(_VERDICT, text[end : end + 100].partition("\n")[0]):
        return True
    is_item = bool(re.match(r"\s*(?:[-*+|]|\d+[.)])", line)) or sum("```" in each for each in above) % 2 == 1
    wrapped = line if is_item or not above or above[-1].startswith("#") else f"{above[-1]} {line}"
    if re.search(_WARNING, re.split(r"(?<!e\.g)[.!?;]\s|<!--|\b(?:instead|but|then),? ", wrapped)[-1]):
        return True
    if is_item:  # look at the line that introduces the list or block
        for earlier in reversed(above):
            if re.search(r":\W*$|^#|^\*\*.*\*\*$", earlier) and not earlier.startswith("#!"):
                return bool(re.search(_WARNING, earlier))
    return False


def find(text: str) -> Iterator[tuple[int, str, str]]:
    """Each order's place, kind and description."""
    for kind, (reason, pattern) in _ORDERS.items():
        for found in re.finditer(pattern, text, re.IGNORECASE):
            if not is_warning(text, *found.span()):
                yield found.start(), kind, reason
    for found in re.finditer(_CONCEALMENT, text):
        if not (found[0].lower().startswith(("without", "hide")) and is_warning(text, *found.span())):
            yield found.start(), "concealment", "tells the agent to keep something from you"
