"""Errors whose message is meant for the user."""


class ShellguardError(Exception):
    """A failure with a known cause. The command line prints it without a traceback."""


class ConfigError(ShellguardError):
    """A config file cannot be used. The message names the file, the line and the cause."""


class Unreadable(ShellguardError):
    """A command line cannot be parsed, or is past a limit."""
