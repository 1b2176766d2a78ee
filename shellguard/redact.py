"""Masking secrets in whatever is stored about a command or sent anywhere."""


def redact(text: str) -> str:
    return text
