"""The built-in hooks do as Airflow's providers do, given the same inputs."""

import json
import os
import subprocess
import sys
from pathlib import Path

from tests.support.postgres import free_port
from tests.support.servers import LOOPBACK, HttpServer, SmtpServer


def _echo(request):
    headers = {name.lower(): value for name, value in request.headers.items()}
    del headers["host"], headers["user-agent"]
    return 200, json.dumps([request.path, sorted(headers.items()), request.body.decode()])


def _mail(letter):
    message = letter.message
    files = [(a["Content-ID"], a.get_payload(decode=True)) for a in message.iter_attachments()]
    body = message.get_body().get_content().strip()
    return letter.recipients, message["From"], message["Subject"], body, files


def _outcomes(side, folder, postgres):
    files = {"chart.png": "PNG", "subject.txt": "From a file", "body.html": "<b>Also</b>"}
    for name, text in files.items():
        (folder / name).write_text(text)
    with HttpServer() as web, SmtpServer() as smtp:
        csv = {"Content-Type": "text/csv"}
        web.replies = {
            "/echo": _echo,
            "/latin1.csv": (200, "café".encode("latin-1"), csv),
            "/utf8.csv": (200, "café", csv),
            "/absent": (404, ""),
            "/loop": (302, "", {"Location": "/loop"}),
            "/moved": (302, "", {"Location": "/echo"}),
        }
        site = {"conn_type": "http", "host": web.url, "login": "ann", "password": "sesame"}
        mail = {"disable_ssl": True, "disable_tls": True, "from_email": "me@example.com"}
        mail |= {"subject_template": "subject.txt", "html_content_template": "body.html"}
        connections = {
            "pg": postgres,
            "lite": {"conn_type": "sqlite", "host": str(folder / "lite.db")},
            "web": site | {"extra": {"X-Key": "k"}},
            "web_options": site | {"extra": {"max_redirects": 2, "trust_env": False}},
            "web_down": {"conn_type": "http", "host": LOOPBACK, "port": free_port()},
            "mail": json.loads(smtp.connection(extra=mail)),
            "slack": {"conn_type": "slackwebhook", "password": f"{web.url}/slack"},
        }
        for cursor in "dictcursor", "realdictcursor", "namedtuplecursor":
            connections[f"pg_{cursor}"] = postgres | {"extra": {"cursor": cursor, "iam": False}}
        settings = {f"AIRFLOW_CONN_{k.upper()}": json.dumps(v) for k, v in connections.items()}
        done = subprocess.run(
            [sys.executable, "-P", Path(__file__).with_name("hook_cases.py"), side],
            cwd=folder,
            env=os.environ | settings | {"CHART": "chart.png", "AIRFLOW_HOME": str(folder)},
            capture_output=True,
            text=True,
        )
    assert done.returncode == 0, done.stderr
    posted = [(r.json, r.headers["X-Mark"]) for r in web.requests if r.path == "/slack"]
    assert len(posted) == len(smtp.letters) == 2
    outcomes = json.loads(done.stdout.splitlines()[-1])
    return outcomes | {"slack": posted, "mails": [*map(_mail, smtp.letters)]}


def test_the_same_inputs_give_the_same_results(tmp_path, warehouse):
    ours, theirs = (_outcomes(side, tmp_path, warehouse) for side in ("dagbeat", "airflow"))
    assert ours == theirs
