"""Sending asks to Telegram, and taking `/approve ID` and `/deny ID` from the people who may answer."""

import hmac
import http.client
import json
import re
import threading
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from secrets import token_hex
from typing import Any

from shellguard import log
from shellguard.approvals import queue
from shellguard.config import secrets
from shellguard.errors import ConfigError, ShellguardError

_LONG_POLL = 25
_QUEUE_POLL = 0.5
_LONGEST_BACKOFF = 60
# A message holds 4,096 UTF-16 units, and a character may take two.
_COMMAND_CHARACTERS, _REASON_CHARACTERS = 1200, 600
_PAIRING_LASTS, _PAIRING_TRIES = 600, 5
_ORDER = re.compile(r"/(approve|deny|pair|start)(?:@\w+)?\s+(\S+)\s*")


class ApiError(Exception):
    def __init__(self, code: int, description: str, retry_after: float = 0) -> None:
        super().__init__(description)
        self.code, self.retry_after = code, retry_after


def allowed_users() -> set[int]:
    words = re.findall(r"""[^\s,\[\]"']+""", secrets.get("TELEGRAM_ALLOWED_USERS") or "")
    if wrong := [word for word in words if not word.isdecimal()]:
        raise ConfigError(f"TELEGRAM_ALLOWED_USERS takes numeric account ids, not {wrong[0]!r}")
    return set(map(int, words))


class Bot:
    def __init__(self, token: str, say: Callable[[str], None]) -> None:
        if not re.fullmatch(r"\d+:[\w-]+", token, re.ASCII):
            raise ConfigError("TELEGRAM_BOT_TOKEN is not a bot token, which looks like 123456:ABC-def")
        self._url = f"{(secrets.get('TELEGRAM_API_URL') or 'https://api.telegram.org').rstrip('/')}/bot{token}"
        self._say, self._users = say, allowed_users()
        self._code, self._code_until = "", 0.0
        self._wrong_codes: dict[int, int] = {}
        self._offset = 0
        self._sent: set[tuple[str, int]] = set()
        self._stop = threading.Event()

    def start(self, pair: bool = False) -> None:
        if pair or not self._users:
            self._code, self._code_until = token_hex(5), time.time() + _PAIRING_LASTS
            self._say(f"Telegram: within ten minutes, send your bot:  /pair {self._code}")
        for step in (self._listen, self._announce):
            threading.Thread(target=self._repeat, args=(step,), daemon=True).start()

    def stop(self) -> None:
        self._stop.set()

    def _repeat(self, step: Callable[[], None]) -> None:
        backoff, last = 1.0, ""
        while not self._stop.is_set():
            try:
                step()
                backoff, last = 1.0, ""
            except (ApiError, OSError, ValueError, LookupError, http.client.HTTPException) as error:
                if str(error) != last:
                    last = str(error)
                    self._report(last)
                if isinstance(error, ApiError) and error.code in (401, 404):
                    self._report("the bot token was refused, so no asks go there")
                    return self.stop()
                self._stop.wait(getattr(error, "retry_after", 0) or backoff)
                backoff = min(backoff * 2, _LONGEST_BACKOFF)
        return None

    def _report(self, trouble: str) -> None:
        log.record("serve", "warning", message=f"Telegram: {trouble}")
        self._say(f"Telegram: {trouble}")

    def _call(self, method: str, **fields: object) -> Any:
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(f"{self._url}/{method}", json.dumps(fields).encode(), headers)
        try:
            with urllib.request.urlopen(request, timeout=_LONG_POLL + 10) as response:
                return json.load(response)["result"]
        except urllib.error.HTTPError as error:
            with error:
                reply = json.load(error) if "json" in error.headers.get_content_type() else {}
            wait = reply.get("parameters", {}).get("retry_after", 0)
            raise ApiError(error.code, reply.get("description", f"HTTP {error.code}"), wait) from None

    def _send(self, chat: int, text: str) -> None:
        # No parse mode, so the command stays text; no preview, so Telegram fetches none of its links.
        self._call("sendMessage", chat_id=chat, text=text, link_preview_options={"is_disabled": True})

    def _announce(self) -> None:
        asks = [ask.as_json() for ask in queue.pending()]
        self._sent = {sent for sent in self._sent if any(ask["id"] == sent[0] for ask in asks)}
        for ask in asks:
            for user in [user for user in self._users.copy() if (ask["id"], user) not in self._sent]:
                try:
                    self._send(user, _message(ask))
                except ApiError as error:
                    if error.code not in (400, 403):
                        raise
                    self._report(f"account {user}: {error}; it must send the bot /start first")
                self._sent.add((ask["id"], user))
        self._stop.wait(_QUEUE_POLL)

    def _listen(self) -> None:
        for update in self._call("getUpdates", offset=self._offset, timeout=_LONG_POLL, allowed_updates=["message"]):
            self._offset = update["update_id"] + 1
            message = update.get("message", {})
            order = _ORDER.fullmatch(message.get("text", ""))
            if order and "from" in message and "forward_origin" not in message:
                user = message["from"]["id"]
                if reply := self._obey(order[1], order[2], user, message["chat"]["id"] == user):
                    self._send(message["chat"]["id"], reply)

    def _obey(self, order: str, word: str, user: int, is_private: bool) -> str:
        if order in ("pair", "start"):
            return self._pair(word, user) if is_private else ""
        if user not in self._users:
            return ""
        try:
            ask = queue.answer(word, "once" if order == "approve" else "deny", "telegram")
        except ShellguardError as error:
            return str(error)
        later = "" if ask.is_waiting else " It runs when the agent tries it again."
        return f"Approved {ask.id}.{later}" if order == "approve" else f"Denied {ask.id}."

    def _pair(self, code: str, user: int) -> str:
        if time.time() > self._code_until or self._wrong_codes.get(user, 0) >= _PAIRING_TRIES:
            return ""
        if not hmac.compare_digest(code.lower().encode(), self._code.encode()):
            self._wrong_codes[user] = self._wrong_codes.get(user, 0) + 1
            return ""
        self._code_until = 0
        self._users.add(user)
        secrets.put("TELEGRAM_ALLOWED_USERS", ",".join(map(str, sorted(self._users))))
        self._say(f"Telegram: paired with account {user}")
        return "Paired. Asks will come here."


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}\n[{len(text) - most:,} more characters: see the page]"


def _message(ask: dict[str, Any]) -> str:
    reasons = "\n".join(f"{concern['name']}: {concern['reason']}" for concern in ask["concerns"])
    parts = (
        f"{ask['agent'] or 'A shell'} wants to run, in {ask['cwd']}:"[:200],
        _cut(ask["command"], _COMMAND_CHARACTERS),
        _cut(reasons, _REASON_CHARACTERS),
        f"{ask['outlook']}\n/approve {ask['id']}\n/deny {ask['id']}",
    )
    return "\n\n".join(parts)
