"""Few tests that each cover a lot, since every scheduler and worker takes seconds to start."""

import base64
import json
import shutil
import signal

from tests.support.commands import is_alive

WORK = """
import helper
MORE = int((Path(__file__).parent / "../include/more.yaml").read_text())
AT_IMPORT = Variable.get("colour", "none")

def first():
    print("hello from", os.environ["WORKER"], "DAGBEAT_BROKER_URL" in os.environ)
    Variable.set("made", "sesame-upward")
    from include import late
    return helper.NUMBER + MORE + late.NUMBER

def second(ti):
    assert Variable.get("password") == Secret.get("vault") == "sesame-downward"
    print("on", os.environ["WORKER"], ti.xcom_pull(task_ids="first") + 1, AT_IMPORT)

def tell(context):
    print("called back on", os.environ["WORKER"])

def loud():
    for number in range(20 * 1024):
        print(f"{number:>1023}")

def deaf():
    signal.signal(signal.SIGALRM, signal.SIG_IGN)
    Path("deaf").write_text(str(os.getpid()))
    time.sleep(600)

with DAG("flow", runs_as="keeper"):
    task(first) >> task(second, queue="big one", on_success_callback=tell)
with DAG("noise"):
    task(loud)
with DAG("late"):
    task(deaf, execution_timeout=0.2)
with DAG("slow"):
    task(held)
"""


def test_work_is_routed_and_its_secrets_and_logs_travel(farm):
    farm.write({"helper.py": "NUMBER = 30"})
    farm.write({"../include/more.yaml": "10", "../include/late.py": "NUMBER = 1"})
    farm.define(WORK)
    farm.worker("small", "--slots=3")
    serve = farm.scheduler().says("Scheduling from")
    for name in ("dags", "include"):
        shutil.rmtree(farm.folder / name)
    farm.call("variables", "set", "password", "sesame-downward")
    farm.call("secrets", "set", "vault", stdin="sesame-downward")
    farm.call("principals", "add", "keeper")
    farm.call("principals", "grant", "keeper", "secret:vault")
    farm.sql("""
        CREATE TABLE seen (content bytea);
        CREATE FUNCTION spy() RETURNS trigger LANGUAGE plpgsql AS
            'BEGIN INSERT INTO seen VALUES (NEW.body), (NEW.reply); RETURN NEW; END';
        CREATE TRIGGER spy AFTER INSERT OR UPDATE ON queries FOR EACH ROW EXECUTE FUNCTION spy()
    """)
    for dag_id in ("flow", "noise", "late", "slow"):
        farm.call("dags", "trigger", dag_id)

    # A queue without a worker holds up no other, and its message is only a token.
    [message] = map(json.loads, farm.until(lambda: farm.redis.messages("big one")))
    [(token,)] = farm.sql("SELECT token FROM errands WHERE queue = 'big one'")
    assert message["content-type"] == "application/json"
    assert json.loads(base64.b64decode(message["body"]))[:2] == [[token], {}]
    reasons = farm.json("why", "flow", "--run", "latest", "--task", "second")["reasons"]
    remedy = "dagbeat worker --queues 'big one'"
    assert (reasons[-1]["code"], reasons[-1]["remedy"]) == ("worker", remedy)
    serve.says(f"start `{remedy}`")

    farm.worker("large", "--queues", " big one, ")
    assert farm.ends("flow") == "success"
    assert "hello from small False" in farm.call("logs", "flow", "latest", "first").out
    farm.until(lambda: "called back on large" in farm.call("logs", "flow", "latest", "second").out)
    assert "on large 42 none" in farm.call("logs", "flow", "latest", "second").out
    assert farm.call("variables", "get", "made").out.strip() == "sesame-upward"
    seen = [content for (content,) in farm.sql("SELECT content FROM seen") if content]
    assert seen and not any(b"sesame" in content for content in seen)

    # The worker's template has read the variable, so it must not serve again.
    farm.call("variables", "set", "colour", "green")
    farm.call("dags", "trigger", "flow", "--wait")
    assert "on large 42 green" in farm.call("logs", "flow", "latest", "second").out

    assert farm.ends("noise") == "success"
    noise = farm.call("logs", "noise", "latest", "loud").out
    assert 0 <= 16 * 2**20 - len(noise) < 200
    assert "bytes are left out here" in noise and f" {20 * 1024 - 1}\n" in noise

    assert farm.ends("late") == "failed"
    farm.until(lambda: not is_alive(int((farm.far.folder / "deaf").read_text())))

    _, pid, _ = farm.started("slow.held")
    follower = farm.start("logs", "slow", "latest", "held", "--follow").says("begun")
    farm.call("runs", "cancel", "slow", "latest")
    farm.until(lambda: not is_alive(pid))
    follower.wait()

    farm.until(lambda: not farm.sql("SELECT FROM errands UNION ALL SELECT FROM queries"))
    assert not list(farm.folder.glob(".dagbeat/logs/*")) and not list(farm.far.folder.glob(".d*"))
    assert farm.json("db", "prune", "--older-than", "1ms")["log_pieces"] > 0
    assert not farm.sql("SELECT FROM log_pieces")


FAULTS = """
def asks(ti):
    held(ti)
    print("read", Variable.get("missing", "nothing"))

for name in ("twice", "drained", "frozen", "orphan"):
    with DAG(name):
        task(held)
with DAG("steady"):
    task(asks, "held")
with DAG("flushed"):
    task(held, queue="later")
with DAG("governed", runs_as="keeper"):
    task(held, queue="guarded")
"""


def test_no_fault_of_the_broker_or_the_leader_loses_or_doubles_a_task(farm):
    farm.define(FAULTS)
    leader = farm.scheduler().says("Scheduling from")
    standby = farm.scheduler()
    farm.call("principals", "add", "keeper")

    # Messages are copied, lost, and cannot be sent, all before there is a worker.
    for dag_id in ("twice", "flushed", "governed"):
        farm.call("dags", "trigger", dag_id)
    [message] = farm.until(lambda: farm.redis.messages("default"))
    farm.until(lambda: farm.redis.messages("guarded"))
    farm.call("principals", "remove", "keeper")
    farm.redis.stop()
    leader.says("The broker at")
    farm.call("dags", "trigger", "steady")  # so passes go on
    farm.redis.start()
    farm.redis.client.lpush("dagbeat.default", message, message)
    workers = {name: farm.worker(name, "--queues=default,later,guarded") for name in "ab"}
    farm.release("flushed.held")
    assert farm.ends("flushed") == "success"
    assert farm.ends("governed") == "failed" and not farm.starts("governed.held")

    farm.started("twice.held")
    farm.redis.client.lpush("dagbeat.default", message)  # a redelivery while the task runs
    farm.until(lambda: not farm.redis.messages("default"))

    # One task ends, and another asks a question, while nobody leads.
    farm.started("steady.held")
    standby.says("Standing by").signal(signal.SIGSTOP)
    leader.signal(signal.SIGKILL).wait(-signal.SIGKILL)
    farm.release("twice.held")
    farm.release("steady.held")
    farm.until(
        lambda: (
            len(
                farm.sql(
                    "SELECT FROM queries UNION ALL SELECT FROM errands WHERE result IS NOT NULL"
                )
            )
            == 2
        )
    )
    standby.signal(signal.SIGCONT)
    for dag_id in ("twice", "steady"):
        assert farm.ends(dag_id) == "success"
        assert farm.tries(dag_id) == ["success"] and len(farm.starts(f"{dag_id}.held")) == 1
    assert "read nothing" in farm.call("logs", "steady", "latest", "held").out

    # A stopping worker takes nothing new, and finishes what it has.
    farm.call("dags", "trigger", "drained")
    _, _, name = farm.started("drained.held")
    workers[name].signal(signal.SIGTERM).says("Waiting for 1 running task")
    farm.call("dags", "trigger", "orphan")
    _, pid, other = farm.started("orphan.held")
    assert other != name

    # A stopping scheduler leaves both running, and a command in its place can end one.
    standby.signal(signal.SIGTERM).wait()
    farm.call("runs", "cancel", "orphan", "latest")
    farm.until(lambda: not is_alive(pid))
    farm.release("drained.held")
    workers[name].wait()
    farm.call("dags", "pause", "drained")
    assert farm.tries("drained") == ["success"]


def test_a_frozen_worker_loses_its_tasks_before_they_are_rescued(farm):
    farm.define(FAULTS)
    frozen = farm.worker("frozen", "--heartbeat-timeout=3s")
    serve = farm.scheduler().says("Scheduling from")
    farm.call("dags", "trigger", "frozen")
    _, pid, _ = farm.started("frozen.held")
    farm.call("dags", "trigger", "twice")
    farm.started("twice.held")
    frozen.signal(signal.SIGSTOP)
    farm.release("twice.held")  # it succeeds, but its worker says so too late
    farm.worker("spare")
    serve.says("has gone silent")
    assert not is_alive(pid)
    assert farm.started("frozen.held", 2)[::2] == (2, "spare")
    assert farm.ends("twice") == "success"

    frozen.signal(signal.SIGCONT).says("running tasks were ended")
    farm.until(lambda: len(farm.sql("SELECT FROM workers")) == 2)
    frozen.signal(signal.SIGTERM).wait()
    farm.release("frozen.held")
    assert farm.ends("frozen") == "success"
    assert farm.tries("frozen") == farm.tries("twice") == ["interrupted", "success"]

    # A heartbeat that runs out in an outage is not held against its worker at once.
    farm.sql("""
        INSERT INTO workers SELECT 'late', 'elsewhere', 1, 'none', 1, false, now()
        FROM pg_stat_activity JOIN leader ON application_name = holder
        HAVING count(pg_terminate_backend(pg_stat_activity.pid)) > 0
    """)
    before, _, _ = serve.says("The database is back").output.err.partition("The database is back")
    assert "on elsewhere has gone silent" not in before
