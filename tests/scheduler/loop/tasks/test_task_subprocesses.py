"""The processes that a task starts: what they may ask for, and what becomes of their output."""

from tests.support.live import one_database


def log_of(live, task_id):
    return next((live.folder.parent / "logs").rglob(f"{task_id},try=1.log")).read_text()


@one_database
def test_the_workers_of_a_pool_read_what_the_task_can(live):
    live.start("""
        import multiprocessing
        from concurrent.futures import ProcessPoolExecutor
        from dag_parser.dynamic import BaseHook, Variable, task

        FORK = multiprocessing.get_context("fork")

        def read(n):
            if n == 0:  # from a fork of the fork
                with FORK.Pool(1) as inner:
                    return inner.apply(Variable.get, ["colour"])
            print("worker", Variable.get("db_password"))
            try:
                BaseHook.get_connection("absent")
            except KeyError:
                return Variable.get("db_password")

        with DAG("d", schedule=None):
            @task
            def prepare():
                Variable.set("colour", "teal")
                Variable.set("db_password", "hunter" + "22")

            @task
            def pool():
                with ProcessPoolExecutor(3, FORK) as workers:
                    found = list(workers.map(read, range(9)))
                print("task", found[1])
                return [*found, Variable.get("colour")]

            prepare() >> pool()
    """)
    assert live.xcoms().get("pool") == ["teal", *["hunter22"] * 8, "teal"], live.errors()
    live.until(lambda: log_of(live, "pool").count("worker ***") == 8)
    assert "task ***" in log_of(live, "pool") and "hunter22" not in log_of(live, "pool")


@one_database
def test_spawned_workers_read_variables_and_run_the_pinned_code(live):
    (live.folder / "helper.py").write_text("def version(): return 'pinned'")
    live.start("""
        import multiprocessing, pathlib
        from concurrent.futures import ProcessPoolExecutor
        from dag_parser.dynamic import BaseHook, Variable, task
        from helper import version

        def read(method):
            print("worker", Variable.get("db_password"))
            try:
                BaseHook.get_connection("absent")
            except KeyError:
                return [Variable.get("db_password"), version()]

        with DAG("d", schedule=None):
            @task
            def prepare():
                Variable.set("db_password", "hunter" + "22")
                pathlib.Path(__file__).with_name("helper.py").write_text("version = None")

            def pool(method):
                with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as workers:
                    print("task", found := workers.submit(read, method).result())
                return found

            prepare() >> [task(pool, task_id=each)(each) for each in ("spawn", "forkserver")]
    """)
    for method in ("spawn", "forkserver"):
        assert live.xcoms().get(method) == ["hunter22", "pinned"], live.errors()
        assert "worker ***\ntask ['***'" in log_of(live, method)


@one_database
def test_a_task_or_its_program_that_opens_dev_stderr_leaves_the_log_whole(live):
    live.start(
        """
        import os, subprocess, sys
        from pathlib import Path
        from dag_parser.dynamic import task

        def work(start):
            print("before")
            start("echo during > /dev/stderr")
            print("after")

        def shell(**options):
            return lambda command: subprocess.run(command, shell=True, **options)

        with DAG("d", schedule=None):
            task(work, task_id="run")(shell())
            task(work, task_id="piped")(shell(stdout=subprocess.PIPE))
            task(work, task_id="system")(os.system)

            def write(path):
                with open(path, "w") as stream:
                    print("during", file=stream)

            task(work, task_id="own")(lambda _: write("/dev/stderr"))
            task(work, task_id="path")(lambda _: Path("/dev/stdout").write_text("during\\n"))
            task(work, task_id="low")(
                lambda _: os.write(os.open("/dev/fd/1", os.O_WRONLY | os.O_TRUNC), b"during\\n")
            )

            @task
            def outlived():
                script = "until [ -e go ]; do sleep 0.02; done; echo late"
                subprocess.Popen(script, shell=True, cwd=HERE, start_new_session=True)

            outlived()
    """
    )
    (live.folder.parent / "go").touch()
    for task_id in ("run", "piped", "system", "own", "path", "low"):
        assert "before\nduring\nafter\n" in log_of(live, task_id)
    live.until(lambda: "late" in log_of(live, "outlived"))


def test_a_task_can_wait_for_all_of_its_children(live):
    live.start("""
        import os, subprocess

        def reap():
            started = subprocess.Popen(["true"])
            assert os.wait()[0] == started.pid
            try:
                os.waitpid(-1, os.WNOHANG)
            except ChildProcessError:
                return "none left"

        with DAG("d", schedule=None):
            PythonOperator(task_id="t", python_callable=reap)
    """)
    assert live.xcoms() == {"t": "none left"}, live.errors()
