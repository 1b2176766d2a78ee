import json
import urllib.error
import urllib.request

import pytest

from shellguard.approvals import queue
from shellguard.remote import logins
from tests.support.command_line import cli
from tests.support.sitting import Sitting

PASSWORD = "a long pass phrase"


def call(url, path, body=None, key="", **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"} | headers
    request = urllib.request.Request(url + path, body and json.dumps(body).encode(), headers)
    try:
        with urllib.request.urlopen(request) as response:
            return response.status, json.load(response)
    except urllib.error.HTTPError as error:
        return error.code, json.load(error)


def log_in(url, secret):
    return call(url, "/api/login", {"secret": secret})[1]["key"]


def test_nothing_but_the_status_is_open_even_on_loopback(serve, world):
    _, url, _ = serve()
    Sitting().admit("rm -rf notes")
    id = queue.pending()[0].id
    assert url.startswith("http://127.0.0.1:")
    assert call(url, "/api/status") == (200, {"auth_required": True, "auth_providers": ["token"]})
    for path in ("/api/asks", "/api/decisions", "/api/checkpoints", "/api/checkpoints/1"):
        assert call(url, path)[0] == call(url, path, key="guess")[0] == 401
    assert call(url, f"/api/asks/{id}", {"choice": "once"})[0] == 401
    assert queue.answer_to(id) is None


def test_other_sites_and_host_names_are_refused(serve):
    _, url, token = serve()
    key = log_in(url, token)
    assert call(url, "/api/asks", key=key, Origin=url)[0] == 200
    for header in ({"Host": "evil.example"}, {"Origin": "http://127.0.0.1:1"}, {"Sec_Fetch_Site": "cross-site"}):
        assert call(url, "/api/asks", key=key, **header)[0] == 403
    assert call(url, "/api/login", {"secret": token}, Content_Type="text/plain")[0] == 415


def test_failed_logins_are_rate_limited_and_lock_nobody_out_who_is_in(serve):
    _, url, token = serve()
    key = log_in(url, token)
    assert [call(url, "/api/login", {"secret": "no"})[0] for _ in range(6)] == [401] * 5 + [429]
    assert call(url, "/api/login", {"secret": token})[0] == 429
    assert call(url, "/api/asks", key=key)[0] == 200


def test_a_login_survives_a_restart_but_not_a_new_password(serve, home):
    assert cli("serve", "--set-password", input=f"{PASSWORD}\n" * 2, start_new_session=True).returncode == 0
    first, url, token = serve()
    key = log_in(url, PASSWORD)
    first.kill()
    assert token is None and call(serve()[1], "/api/asks", key=key)[0] == 200
    stored = "".join(path.read_text() for path in home.rglob("*") if path.is_file())
    assert key not in stored and PASSWORD not in stored
    logins.set_password("another pass phrase")
    assert call(serve()[1], "/api/asks", key=key)[0] == 401


def test_it_refuses_another_address_without_credentials():
    done = cli("serve", "--host", "0.0.0.0", timeout=60)
    assert done.returncode == 1 and "--set-password" in done.stderr


@pytest.mark.parametrize("body", [{"choice": "always"}, {"choice": 1}, ["once"]])
def test_bad_answers_change_nothing(serve, world, body):
    _, url, token = serve()
    Sitting().admit("rm -rf notes")
    assert call(url, f"/api/asks/{queue.pending()[0].id}", body, log_in(url, token))[0] == 400
    assert len(queue.pending()) == 1


def test_secrets_reach_no_view(serve, world):
    _, url, token = serve()
    key, secret = log_in(url, token), "hunter2" * 2
    Sitting().admit(f"DB_PASSWORD={secret} killall node")
    Sitting().run(f"echo DB_PASSWORD={secret} > notes/todo.md")
    id = call(url, "/api/checkpoints", key=key)[1][0]["id"]
    for path in ("asks", "decisions", "checkpoints", f"checkpoints/{id}"):
        text = json.dumps(call(url, f"/api/{path}", key=key)[1])
        assert "DB_PASSWORD=***" in text and secret not in text
