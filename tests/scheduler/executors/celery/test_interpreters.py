import shutil

from tests.support.environments import environment

SOURCE = """
def look():
    import flavour
    print("in", flavour.NAME, os.environ.get("DAGBEAT_BASE_URL"))

with DAG("d"):
    task(look, "stored") >> task(look, "overridden", queue="other")
with DAG("later"):
    task(look)
"""


def test_a_worker_uses_the_sources_interpreter_unless_it_names_its_own(farm, tmp_path):
    red, blue = environment(tmp_path / "red"), environment(tmp_path / "blue")
    farm.define(SOURCE)
    farm.call("ingest", "--python", red)
    farm.scheduler()
    farm.worker("a")
    farm.worker("b", "--queues=other", "--python", blue, "--base-url=https://pages.example/")
    assert "/absent cannot be used" in farm.far.call("worker", "--python=/absent", status=1).err
    farm.until(lambda: farm.sql("SELECT 1 FROM leader WHERE role = 'serve'"))
    farm.call("dags", "trigger", "d")
    assert farm.ends("d") == "success"
    assert "in red None" in farm.call("logs", "d", "latest", "stored").out
    assert "in blue https://pages.example\n" in farm.call("logs", "d", "latest", "overridden").out
    shutil.rmtree(tmp_path / "red")
    farm.call("dags", "trigger", "later")
    assert farm.ends("later") == "failed"
    assert f"{red} cannot be used" in farm.call("logs", "later", "latest", "look").out
