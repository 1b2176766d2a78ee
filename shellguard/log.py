"""Private, rotated JSON lines."""


def record(name: str, level: str, *, redacted: bool = True, **fields: object) -> None:
    """Append one entry to the log `name` ("decisions", "errors", ...). Strings are redacted unless told not to."""
