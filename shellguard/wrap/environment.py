"""Which of the caller's variables the agent gets."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

from shellguard import redact
from shellguard.config.schema import Config

# An agent needs its model's key. The commands that it runs do not.
_PROVIDERS = (
    "AI_GATEWAY", "AMP", "ANTHROPIC", "AZURE", "AZURE_AI", "AZURE_OPENAI", "CEREBRAS", "CODESTRAL", "CODEX", "COHERE",
    "CURSOR", "DASHSCOPE", "DEEPINFRA", "DEEPSEEK", "FIREWORKS", "FIREWORKS_AI", "GEMINI", "GLM", "GOOGLE",
    "GOOGLE_GENERATIVE_AI", "GROQ", "KIMI", "LITELLM", "LITELLM_PROXY", "LLM", "MINIMAX", "MISTRAL", "MOONSHOT", "NOUS",
    "NVIDIA", "OLLAMA", "OPENAI", "OPENCODE", "OPENROUTER", "PERPLEXITY", "PERPLEXITYAI", "SAMBANOVA", "TOGETHER",
    "TOGETHERAI", "XAI", "ZAI",
)  # fmt: skip
PROVIDER_KEYS = frozenset(
    {f"{provider}_API_KEY" for provider in _PROVIDERS}
    | {"ANTHROPIC_AUTH_TOKEN", "AWS_BEARER_TOKEN_BEDROCK", "CLAUDE_CODE_OAUTH_TOKEN", "COPILOT_GITHUB_TOKEN"}
)
_SWITCHES = ("SHELLGUARD_YOLO_MODE", "SHELLGUARD_OVER_SSH")  # read once, by this process
_DISPLAY = ("TERM", "COLORTERM", "NO_COLOR", "LANG", "LC_*", "TZ")
_MODEL_SETTINGS = tuple(f"{provider}_{name}" for provider in _PROVIDERS for name in ("BASE_URL", "API_BASE", "MODEL"))


def _matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def passed(name: str, config: Config) -> bool:
    return _matches(name, config.security.env_passthrough)


def _is_ours(name: str) -> bool:
    """With these an agent could answer its own asks, so no setting passes them."""
    return name == "TELEGRAM_BOT_TOKEN" or (name.startswith("SHELLGUARD_") and redact.is_secret_name(name))


def _is_secret(name: str, value: str) -> bool:
    # A value can give a plain name away, as a password in DATABASE_URL does. Without its proxy an agent has no model.
    if name.lower().endswith("_proxy") or name.startswith("BASH_FUNC_") or name == "SSH_AUTH_SOCK":
        return False
    return bool(value) and (redact.is_secret_name(name) or redact.redact(value) != value)


def for_agent(environ: Mapping[str, str], config: Config) -> tuple[dict[str, str], list[str]]:
    """The agent's environment, and the names of the user's secrets that were taken out of it."""
    kept, withheld = {}, []
    for name, value in for_client(environ).items():
        if name not in PROVIDER_KEYS and _is_secret(name, value) and not passed(name, config):
            withheld.append(name)
        else:
            kept[name] = value
    return kept, sorted(withheld)


def for_client(environ: Mapping[str, str]) -> dict[str, str]:
    """For a program such as ssh or docker, which may need its credentials and hands none of them on."""
    return {name: value for name, value in environ.items() if name not in _SWITCHES and not _is_ours(name)}


def for_container(environ: Mapping[str, str], config: Config) -> list[str]:
    """The names that go into a container. The rest describe this machine, or are secret."""
    return [
        name
        for name in environ
        if name in PROVIDER_KEYS or name in _MODEL_SETTINGS or _matches(name, _DISPLAY) or passed(name, config)
    ]


def not_for_shells(environ: Mapping[str, str], config: Config) -> list[str]:
    return [name for name in environ if name in PROVIDER_KEYS and not passed(name, config)]
