"""Secrets that their own shape gives away: providers' tokens, passwords in URLs, authorization headers."""

import re
from collections.abc import Iterator
from functools import cache

from shellguard.redact.names import is_placeholder, looks_random
from shellguard.redact.span import Span

_ALNUM = "[A-Za-z0-9]"
# Every pattern is bounded, or ends in its only open run, which keeps the search linear.
PROVIDERS = {
    "OpenAI, Anthropic, OpenRouter, DeepSeek": r"sk-[\w-]{10,}",
    "GitHub": rf"gh[pousr]_{_ALNUM}{{10,}}|github_pat_\w{{10,}}",
    "GitLab": r"gl(?:pat|dt|rt|ptt|cbt|oas)-[\w-]{10,}",
    "Slack": r"xox[abeprs]-[\w-]{10,}|xapp-\d-[\w-]{10,}",
    "Google": r"AIza[\w-]{20,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{16,}",
    "AWS": r"AKIA[A-Z0-9]{16}\b|ASIA[A-Z0-9]{16}\b",
    "Stripe": rf"sk_(?:live|test)_{_ALNUM}{{10,}}|rk_(?:live|test)_{_ALNUM}{{10,}}|whsec_[\w+/=]{{16,}}",
    "ElevenLabs": rf"sk_{_ALNUM}{{24,}}",
    "Perplexity": rf"pplx-{_ALNUM}{{10,}}",
    "Fal": r"fal_[\w-]{10,}",
    "Firecrawl": rf"fc-{_ALNUM}{{10,}}",
    "Hugging Face": rf"hf_{_ALNUM}{{16,}}",
    "Replicate": rf"r8_{_ALNUM}{{16,}}",
    "Groq": rf"gsk_{_ALNUM}{{16,}}",
    "xAI": rf"xai-{_ALNUM}{{16,}}",
    "NVIDIA": r"nvapi-[\w-]{16,}",
    "Tavily": r"tvly-[\w-]{16,}",
    "Pinecone": r"pcsk_\w{16,}",
    "LangSmith": r"lsv2_\w{16,}",
    "Browserbase": r"bb_live_[\w-]{10,}",
    "npm": rf"npm_{_ALNUM}{{20,}}",
    "PyPI": r"pypi-[\w-]{30,}",
    "RubyGems": r"rubygems_[0-9a-f]{32,}",
    "Docker Hub": r"dckr_[po]at_[\w-]{16,}",
    "DigitalOcean": rf"do[opr]_v1_{_ALNUM}{{16,}}",
    "SendGrid": r"SG\.[\w-]{16,64}\.[\w-]{16,}",
    "Twilio": r"SK[0-9a-f]{32}\b",
    "Mailgun": r"key-[0-9a-f]{32}\b",
    "Shopify": rf"shp(?:at|ca|pa|ss)_{_ALNUM}{{16,}}",
    "Square": r"sq0(?:atp|csp)-[\w-]{16,}",
    "Atlassian": r"ATATT[\w=-]{20,}",
    "Linear": rf"lin_api_{_ALNUM}{{16,}}",
    "Notion": rf"ntn_{_ALNUM}{{20,}}",
    "Figma": r"figd_[\w-]{16,}",
    "Postman": r"PMAK-[\w-]{20,}",
    "Databricks": r"dapi[0-9a-f]{32}\b",
    "Doppler": r"dp\.(?:pt|st|sa|ct)\.[\w.-]{16,}",
    "Vault": r"hv[sb]\.[\w-]{20,}",
    "Grafana": r"gl(?:sa|c)_[\w+/=]{20,}",
    "Sentry": r"sntry[su]_[\w+/=]{20,}",
    "New Relic": r"NRAK-[A-Z0-9]{20,}",
    "Supabase": r"sbp_\w{20,}|sb_secret_[\w-]{16,}",
    "PlanetScale": r"pscale_(?:tkn|pw|oauth)_[\w.-]{16,}",
    "Netlify": rf"nfp_{_ALNUM}{{20,}}",
    "Pulumi": r"pul-[0-9a-f]{40}\b",
    "Tailscale": r"tskey-[\w-]{16,}",
    "1Password": r"ops_eyJ[\w+/=-]{20,}",
    "age": r"AGE-SECRET-KEY-1[A-Z0-9]{20,}",
    "JSON Web Token": r"eyJ(?<![-_]eyJ)[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*",
}
_TELEGRAM = r"\d{8,10}:AA[\w-]{30,}"
_WEBHOOK = r"(?:hooks\.slack\.com/(?:services|workflows)|discord(?:app)?\.com/api/webhooks)/([\w/-]{16,})"
# A password may hold an @, so the host starts after the last one.
_URL = r"""://([^\s/:@"']*+)(?::([^\s/"']+(?=@)|(?!\d+/)[^\s:@"']++))?@"""
_SCHEME = r"(?:bearer|basic|token|bot|digest|negotiate|apikey|key)"
_HEADER = rf"""(?i)authorization\\?["']?\]?[ \t]*[:=,][ \t]*\\?["']?{_SCHEME}[ \t]+([^\s"'\\,;]+)"""
_COOKIE = r"""(?i)\bcookie:[ \t]*([\w.-]+=[^\r\n"'\\]+)"""


@cache
def _providers() -> re.Pattern[str]:
    # A token also starts after an escape such as \n or %20.
    return re.compile(rf"(?:(?<!{_ALNUM})|(?<=\\[nrt])|(?<=%..))(?:{'|'.join(PROVIDERS.values())})", re.ASCII)


def _is_name(token: str) -> bool:
    """Words that only share a prefix with a token: `sk-toggleable-1`, `fal_client_options`."""
    return token.startswith(("sk-", "fal_", "pypi-", "fc-")) and bool(
        re.fullmatch(r"[a-z]++(?:[-_](?:[a-z]{1,15}+\d{0,2}+|\d{1,4}+))++_*", token)
    )


def find(text: str, lower: str) -> Iterator[Span]:
    for run in re.finditer(r"[A-Za-z0-9][\w.+/=%-]{12,}", text, re.ASCII):
        for found in _providers().finditer(text, *run.span()):
            if not _is_name(found[0]):
                yield Span(*found.span())
    if ":AA" in text:
        yield from (Span(*found.span()) for found in re.finditer(_TELEGRAM, text))
    if "hooks" in text:
        yield from (Span(*found.span(1), True) for found in re.finditer(_WEBHOOK, text))
    if "://" in text and "@" in text:
        for found in re.finditer(_URL, text):
            if found[2] and not is_placeholder(found[2]):
                yield Span(*found.span(2), True)
            if looks_random(found[1], 20):
                yield Span(*found.span(1))
    if "authorization" in lower:
        for found in re.finditer(_HEADER, text):
            if not is_placeholder(found[1]):
                yield Span(*found.span(1), "basic" in found[0].lower())
    if "bearer " in lower:
        for found in re.finditer(r"(?i)\bbearer +([\w.~+/=-]+)", text):
            if looks_random(found[1]) and not is_placeholder(found[1]):
                yield Span(*found.span(1))
    if "cookie:" in lower:
        for found in re.finditer(_COOKIE, text):
            for value in re.compile(r"=([^;\s]+)").finditer(text, *found.span(1)):
                if looks_random(value[1], 6) and not is_placeholder(value[1]):
                    yield Span(*value.span(1))
