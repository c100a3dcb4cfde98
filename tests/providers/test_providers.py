"""Each test checks the run of one file in dags/."""

from base64 import b64decode

import psycopg
import pytest

dag = pytest.mark.dag


@dag("cancelled")
def test_a_cancel_ends_what_the_tasks_started(run, services):
    docker, kubernetes, databricks = services.docker, services.kubernetes, services.databricks

    def have_started():
        assert run.shown["state"] in ("queued", "running"), run.ended()
        return (
            docker.sent("endless/start")
            and kubernetes.sent("endless/log")
            and "endless" in databricks.names
            and "RUNNING" in run.log("endless")
        )

    run.site.wait(have_started)
    processes = [runtime.containers["endless"].process for runtime in (docker, kubernetes)]
    assert [process.poll() for process in processes] == [None, None]
    run.site.call("runs", "cancel", *run.key)
    run.site.wait(lambda: None not in [process.poll() for process in processes])
    cancels = run.site.wait(lambda: databricks.sent("runs/cancel"))
    assert cancels == [{"run_id": databricks.names.index("endless") + 1}]
    run.ended(docker="cancelled", pod="cancelled", endless="cancelled")


@dag("amazon")
def test_s3_and_sqs(run, aws):
    def state():
        return next(task["state"] for task in run.shown["tasks"] if task["task_id"] == "late")

    run.site.wait(lambda: state() not in ("pending", "queued", "running"))
    assert state() == "waiting", run.ended()
    aws("s3").put_object(Bucket="lake", Key="late", Body=b"")
    xcoms = run.ended().xcoms()
    assert (xcoms["keys"], xcoms["read"]) == (["in/a", "in/b"], ["from amazon"] * 2)
    assert [message["Body"] for message in run.xcoms("messages")["receive"]] == ["hello"]
    assert aws("s3").get_object(Bucket="lake", Key="export.csv")["Body"].read() == b"n\n1\n"
    assert xcoms["by_path"] == "from amazon"
    assert "The key is ***" in run.log("queue")


@dag("google_cloud")
def test_gcs_and_bigquery(run, services):
    xcoms = run.ended(wrong="failed").xcoms()
    assert (xcoms["names"], xcoms["read"]) == (["in/sales.csv"], "1,2")
    jobs = {job_id: job["configuration"] for job_id, job in services.bigquery.jobs.items()}
    assert jobs[xcoms["query"]]["query"]["query"] == "SELECT 'query'"
    assert jobs[run.xcoms("job_id")["load"]]["load"]["sourceUris"] == ["gs://lake/in/sales.csv"]
    assert [[*row] for row in xcoms["rows"]] == [[42]] and "Syntax error" in run.log("wrong")


@dag("remote_host")
def test_ssh_and_sftp(run):
    assert b64decode(run.ended(skip="skipped", fail="failed").xcoms()["write"]) == b"remote_host"
    assert run.xcoms("ssh_exit")["fail"] == 4
    assert (run.site.folder / "here").read_text() == "remote_host"


@dag("databases")
def test_postgres_by_its_provider_and_sqlite_without_one(run):
    xcoms = run.ended(check="failed").xcoms()
    assert [*xcoms["fill"]] == [True, "airflow.providers.postgres.hooks.postgres"]
    assert [rows[0][0] for rows in xcoms["read"]] == [3, 30]
    assert "Test failed" in run.log("check")
    assert (xcoms["no_provider"][0][0], xcoms["own_arguments"]) == (2, [[3]])
    assert [*xcoms["with_iam"], xcoms["base_hook"]] == [1, True, 4]


@dag("messages")
def test_http_and_notifiers(run, services):
    assert run.ended(broken="failed").xcoms() == {"plain": "plain ok", "deferred": "deferred ok"}
    (letter,) = run.site.wait(lambda: services.smtp.letters)
    assert "broken" in letter.message["Subject"]
    posted = [request.json for request in services.web.requests if request.path == "/webhook"]
    assert {"text": "broken failed"} in posted


@dag("in_docker")
def test_docker(run, services):
    assert run.ended(fail="failed").xcoms() == {"say": "say", "double": {"twice": "saysay"}}
    assert "***" in run.log("say") and "pg-sesame" not in run.log("say")
    assert "'StatusCode': 1" in run.log("fail")
    assert services.docker.sent("DELETE .*/say")


@dag("in_kubernetes")
def test_kubernetes(run, services):
    assert run.ended(fail="failed").xcoms() == {"say": "say", "double": {"twice": "saysay"}}
    assert "I am say" in run.log("say") and "returned a failure" in run.log("fail")
    names = run.xcoms("pod_name").values()
    assert len(names) == 3 and all(
        services.kubernetes.sent(f"DELETE .*/jobs/pods/{n}") for n in names
    )


@dag("dbt_models")
def test_cosmos_makes_a_task_of_each_model(run, cluster, warehouse):
    assert [task["task_id"] for task in run.ended().shown["tasks"]] == ["orders_run", "revenue_run"]
    with psycopg.connect(cluster.url(warehouse["schema"])) as conn:
        assert conn.execute("SELECT total FROM dbt.revenue").fetchall() == [(42,)]


@pytest.mark.parametrize(
    "library",
    [
        pytest.param("dag-factory", marks=dag("from_yaml")),
        pytest.param("gusty", marks=dag("from_folder")),
    ],
)
def test_dags_that_a_library_makes(run, library):
    assert run.ended().xcoms()["double"][0][0] == 42


@dag("vendors")
def test_vendor_operators(run, services):
    xcoms = run.ended(bad_copy="failed").xcoms()
    assert (xcoms["snowflake"], xcoms["ssh"]) == ([["SELECT 'it\\'s'"]], "it's")
    posted = [(r.path, r.json) for r in services.web.requests if r.body]
    assert ("/api/chat.postMessage", {"text": "it's", "channel": "#a"}) in posted
    assert ("/webhook", {"text": "it's", "unfurl_links": False}) in posted
    assert services.bigquery.jobs[xcoms["bigquery"]]["configuration"]["load"] == {
        "sourceUris": ["gs://lake/vendors/*.json"],
        "destinationTable": {"projectId": "other", "datasetId": "raw", "tableId": "events"},
        "sourceFormat": "NEWLINE_DELIMITED_JSON",
        "writeDisposition": "WRITE_TRUNCATE",
        "autodetect": False,
        "schema": {"fields": [{"name": "n", "type": "INTEGER"}]},
    }
    assert {
        "run_name": "notebook",
        "notebook_task": {"notebook_path": "/report", "base_parameters": {"w": "it's"}},
        "existing_cluster_id": "c",
        "idempotency_token": "once-vendors",
    } in services.databricks.sent("runs/submit")
    assert (xcoms["kept"], xcoms["emptied"]) == ([[1]], [[0]])
    with_keys, with_role = services.redshift.copies
    assert "aws-sesame" in with_keys and "aws-sesame" not in run.log("bad_copy")
    assert with_role == (
        "COPY public.staged FROM 's3://lake/it''s' credentials 'aws_iam_role=arn:role' "
        "REGION 'eu-west-1' CSV GZIP;"
    )
