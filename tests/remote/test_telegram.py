"""The bot, against a mock on loopback that answers as the Bot API's documentation says."""

import time

import pytest

from shellguard.approvals import queue
from shellguard.config import secrets
from shellguard.errors import ConfigError
from shellguard.remote.telegram import Bot
from tests.support.http_mock import json_server
from tests.support.sitting import Sitting
from tests.support.waiting import eventually

TOKEN, OWNER, STRANGER = "123:abc", 7, 8


def error(code, description, **parameters):
    return code, {"ok": False, "error_code": code, "description": description, "parameters": parameters}


class Telegram:
    def __init__(self):
        self.updates, self.sent, self.said, self.tries = [], [], [], []
        self.faults = {"sendMessage": [], "getUpdates": []}
        self.confirmed = 0

    def respond(self, path, body, _headers):
        _, bot, method = path.split("/")
        if bot != f"bot{TOKEN}":
            return error(401, "Unauthorized")
        self.tries.append((method, time.monotonic()))
        if self.faults[method]:
            return self.faults[method].pop(0)
        if method == "getUpdates":
            self.confirmed = body["offset"]
            time.sleep(0.02)
            return 200, {"ok": True, "result": self.updates[body["offset"] :]}
        if len(body["text"].encode("utf-16-le")) > 2 * 4096:
            return error(400, "Bad Request: message is too long")
        self.sent.append(body)
        return 200, {"ok": True, "result": {"message_id": len(self.sent)}}

    def write(self, user, text, **more):
        """Returns once the bot has dealt with the message."""
        message = {"from": {"id": user}, "chat": {"id": user, "type": "private"}, "text": text, **more}
        self.updates.append({"update_id": len(self.updates), "message": message})
        eventually(lambda: self.confirmed == len(self.updates))


@pytest.fixture
def telegram(world):
    mock, bots = Telegram(), []

    def start(users=str(OWNER), token=TOKEN):
        secrets.put("TELEGRAM_ALLOWED_USERS", users)
        bots.append(Bot(token, mock.said.append))
        bots[-1].start()

    mock.start = start
    with json_server(mock.respond) as url:
        secrets.put("TELEGRAM_API_URL", url)
        yield mock
        for bot in bots:
            bot.stop()


def refused(line="rm -rf notes"):
    Sitting().admit(line)
    return queue.pending()[-1].id


def test_only_an_allowed_accounts_exact_order_counts(telegram):
    telegram.start()
    id = refused("API_TOKEN=hunter2hunter2 rm -rf notes")
    message = eventually(lambda: telegram.sent)[0]
    assert message["chat_id"] == OWNER and f"/approve {id}" in message["text"] and "notes/ideas.md" in message["text"]
    assert "hunter2" not in message["text"] and "parse_mode" not in message
    telegram.write(STRANGER, f"/approve {id}")
    telegram.write(OWNER, f"/approve {id}", forward_origin={"type": "user"})
    for text in ("yes", "ok", "/approve", f"please /approve {id}"):
        telegram.write(OWNER, text)
    assert queue.answer_to(id) is None and len(telegram.sent) == 1
    telegram.write(OWNER, f"/approve@some_bot {id}")
    telegram.write(OWNER, f"/deny {id}")
    assert queue.answer_to(id) == queue.Answer("once", "telegram")
    assert "answered already" in telegram.sent[-1]["text"]


def test_pairing_takes_the_code_once(telegram):
    telegram.start(users="")
    code = telegram.said[0].split()[-1]
    telegram.write(STRANGER, "/pair 0000000000")
    telegram.write(OWNER, f"/pair {code}")
    telegram.write(STRANGER, f"/pair {code}")
    assert secrets.get("TELEGRAM_ALLOWED_USERS") == str(OWNER)
    assert {message["chat_id"] for message in telegram.sent} == {OWNER}


def test_it_waits_out_rate_limits_and_errors_and_loses_no_ask(telegram):
    telegram.faults["sendMessage"].append(error(429, "Too Many Requests: retry after 2", retry_after=2))
    telegram.faults["getUpdates"].append(error(409, "Conflict: terminated by other getUpdates request"))
    id = refused("rm -rf notes # " + "😀" * 9000)
    telegram.start()
    eventually(lambda: telegram.sent)
    first, second = [when for method, when in telegram.tries if method == "sendMessage"]
    assert second - first >= 2
    telegram.write(OWNER, f"/deny {id}")
    assert queue.answer_to(id).choice == "deny"


def test_an_account_that_blocked_the_bot_does_not_hold_up_the_others(telegram):
    telegram.faults["sendMessage"].append(error(403, "Forbidden: bot was blocked by the user"))
    telegram.start(users="7, 9")
    refused()
    assert eventually(lambda: telegram.sent) and "blocked" in telegram.said[0]


def test_bad_settings_are_named(telegram):
    with pytest.raises(ConfigError, match="numeric"):
        telegram.start(users="@name")
    telegram.start(token="123:wrong")
    eventually(lambda: any("token was refused" in line for line in telegram.said))
    assert "wrong" not in "".join(telegram.said)
