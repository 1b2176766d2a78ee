"""Who may use the page.

The guarded agent runs as the same user, so it can read any file here. Nothing on disk is therefore enough to log in:
a password is kept as its hash, a login as the hash of its key, and a generated token in memory alone.
"""

import hashlib
import hmac
import json
import threading
import time
from collections import deque
from secrets import token_urlsafe

from werkzeug.security import check_password_hash, generate_password_hash

from shellguard import places
from shellguard.config import files, secrets

PASSWORD_HASH = "SHELLGUARD_SERVE_PASSWORD_HASH"
TOKEN = "SHELLGUARD_SERVE_TOKEN"
_LASTS = 30 * 24 * 3600
_MOST_LOGINS = 50
_TRIES, _WINDOW = 5, 60
_MOST_ADDRESSES = 1000


class TooManyTries(Exception):
    def __init__(self, wait: float) -> None:
        self.wait = int(wait) + 1


def set_password(password: str) -> None:
    secrets.put(PASSWORD_HASH, generate_password_hash(password))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


class Logins:
    def __init__(self) -> None:
        self._hash, self._token = secrets.get(PASSWORD_HASH) or "", secrets.get(TOKEN) or ""
        self.generated = "" if self._hash or self._token else token_urlsafe(24)
        self._file = places.private_dir(places.state_dir()) / "logins.json"
        self._failures: dict[str, deque[float]] = {}
        self._lock = threading.Lock()

    @property
    def providers(self) -> list[str]:
        return ["password"] * bool(self._hash) + ["token"] * bool(self._token or self.generated)

    def log_in(self, secret: str, address: str) -> str | None:
        """A new login's key, if the password or token is right."""
        with self._lock:
            if not self._is_right(secret, address):
                return None
            key = token_urlsafe(32)
            kept = list(self._read().items())[1 - _MOST_LOGINS :]
            self._write({**dict(kept), self._name(key): time.time() + _LASTS})
            return key

    def log_out(self, key: str) -> None:
        with self._lock:
            self._write({name: until for name, until in self._read().items() if name != self._name(key)})

    def is_in(self, key: str) -> bool:
        return self._name(key) in self._read()

    def _is_right(self, secret: str, address: str) -> bool:
        now = time.monotonic()
        self._failures = {
            place: times for place, times in self._failures.items() if times and times[-1] > now - _WINDOW
        }
        # Past this many addresses the rest share one allowance, so neither memory nor guessing grows with them.
        is_crowded = len(self._failures) >= _MOST_ADDRESSES and address not in self._failures
        failures = self._failures.setdefault("" if is_crowded else address, deque(maxlen=_TRIES))
        if len(failures) == _TRIES and failures[0] > now - _WINDOW:
            raise TooManyTries(failures[0] + _WINDOW - now)
        token = self._token or self.generated
        if token and hmac.compare_digest(_digest(secret), _digest(token)):
            return True
        if self._hash and check_password_hash(self._hash, secret.encode(errors="replace").decode()):
            return True
        failures.append(now)
        return False

    def _name(self, key: str) -> str:
        """It depends on the credentials too, so changing those ends every login."""
        return _digest(f"{key}\0{self._hash}\0{self._token}")

    def _read(self) -> dict[str, float]:
        logins = json.loads(files.read(self._file) or b"{}").get("logins", {})
        return {name: until for name, until in logins.items() if until > time.time()}

    def _write(self, logins: dict[str, float]) -> None:
        files.write(self._file, json.dumps({"format": 1, "logins": logins}).encode(), 0o600)
