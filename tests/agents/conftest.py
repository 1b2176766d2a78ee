import pytest

from shellguard.agents import NAMES
from tests.support.connected import VARIABLES, StandIn
from tests.support.shells import stop_residents


@pytest.fixture(autouse=True)
def scratch_settings(home, monkeypatch):
    for name in VARIABLES:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SHELL", "/bin/bash")
    yield
    stop_residents()


@pytest.fixture(params=NAMES)
def agent(request, world):
    return StandIn(request.param)
