import pytest

from shellguard import places
from tests.support.shells import stop_residents


@pytest.fixture(autouse=True)
def rules(home):
    """Lines that name `refused` are blocked, and `touch asked` is asked about. All that they do is make that file."""
    places.config_dir().mkdir(parents=True)
    places.config_file(None).write_text(
        "approvals:\n  deny: ['*touch*refused*', '*>*refused*']\n  rules:\n    - match: 'touch asked*'\n"
    )
    yield
    stop_residents()
