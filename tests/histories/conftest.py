import pytest

from tests.histories.history import begun
from tests.histories.installation import ReusedInstallation


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def reused(request, tmp_path_factory):
    home = tmp_path_factory.mktemp("histories")
    url = f"sqlite:///{home}/dagbeat.db"
    if request.param == "postgres":
        cluster = request.getfixturevalue("cluster")
        url = cluster.url(name := cluster.create_database())
        request.addfinalizer(lambda: cluster.drop_database(name))
    installation = ReusedInstallation(url, home)
    yield installation
    installation.close()


@pytest.fixture
def history(reused):
    with begun(reused) as begun_history:
        yield begun_history
