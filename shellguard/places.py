"""Where shellguard keeps things."""

import os
from pathlib import Path


def home() -> str:
    return os.path.expanduser("~")


def _xdg(variable: str, default: str) -> Path:
    base = os.environ.get(variable, "")
    return Path(base if os.path.isabs(base) else os.path.join(home(), default), "shellguard")


def _one_folder() -> Path | None:
    folder = os.environ.get("SHELLGUARD_HOME")
    return Path(os.path.abspath(os.path.expanduser(folder))) if folder else None


def config_dir() -> Path:
    return _one_folder() or _xdg("XDG_CONFIG_HOME", ".config")


def state_dir() -> Path:
    return _one_folder() or _xdg("XDG_STATE_HOME", ".local/state")


def install_dir() -> Path:
    """Where `install.sh` puts the program's environment."""
    return _xdg("XDG_DATA_HOME", ".local/share")


def profile() -> str | None:
    """The profile that `--profile` or SHELLGUARD_PROFILE chose for this process."""
    return os.environ.get("SHELLGUARD_PROFILE") or None


def config_file(profile: str | None) -> Path:
    return config_dir() / (f"profiles/{profile}.yaml" if profile and profile != "default" else "config.yaml")


def secrets_file() -> Path:
    return config_dir() / "secrets.env"


def hooks_dir() -> Path:
    """The shell files: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parent
    return package / "hooks" if (package / "hooks").is_dir() else package.parent / "hooks"


def private_dir(folder: Path) -> Path:
    """Make a folder below the state or config folder, closed to other users at every level that is ours."""
    if not folder.is_dir():
        for root in (state_dir(), config_dir()):
            if folder.is_relative_to(root):
                root.mkdir(0o700, parents=True, exist_ok=True)
        folder.mkdir(0o700, parents=True, exist_ok=True)
    return folder
