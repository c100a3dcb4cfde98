import pytest

from tests.support.live import LiveRig
from tests.support.rig import Rig


@pytest.fixture
def rig(database, tmp_path):
    made = Rig(database, tmp_path)
    yield made
    made.close()


@pytest.fixture
def live(database, tmp_path):
    made = LiveRig(database, tmp_path)
    yield made
    made.executor.close()
    made.close()
