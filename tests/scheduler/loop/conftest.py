import pytest

from tests.support.rig import Rig


@pytest.fixture
def rig(database, tmp_path):
    made = Rig(database, tmp_path)
    yield made
    made.close()
