import pytest

from robust_icl_tui import Project
from tests import fakes


@pytest.fixture(params=[None, "it's a secret"], ids=["plain", "encrypted"])
def passphrase(request):
    return request.param


@pytest.fixture
def reopen(passphrase):
    return lambda path: Project(path, passphrase=passphrase, engine=fakes.FakeEngine())
