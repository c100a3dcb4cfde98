import pytest

from dag_parser.dynamic import send_email
from dag_parser.sdk.exceptions import TaskFailure
from dag_parser.spec.errors import DefinitionError
from tests.support.servers import SmtpServer


def test_an_email_has_its_recipients_body_and_files(smtp, run, tmp_path):
    (file := tmp_path / "é.csv").write_text("1,2")
    arguments = f"""to='Ann <a@example.com>; b@example.com', bcc=['c@example.com'],
        subject='{{{{ params.s }}}}', html_content='body.html', files=[{str(file)!r}]"""
    conf, files = {"s": "Été\r\nBcc: d@example.com"}, {"body.html": b"<b>{{ ds }}</b>"}
    assert run("EmailOperator", arguments, conf, files=files).value is None
    ((recipients, message, _),) = smtp.letters
    assert recipients == ["a@example.com", "b@example.com", "c@example.com"]
    assert (message["Subject"], message["Bcc"]) == ("Été Bcc: d@example.com", None)
    assert message.get_body().get_content().strip() == "<b>2026-03-02</b>"
    assert [(a.get_filename(), a.get_content()) for a in message.iter_attachments()] == [
        ("é.csv", "1,2")
    ]


def test_the_connections_templates_are_rendered(smtp, run, tmp_path, monkeypatch):
    (file := tmp_path / "text").write_text("\ufeffOn {{ ds }}\r\n")
    extra = {"subject_template": str(file), "html_content_template": str(file)}
    monkeypatch.setenv("AIRFLOW_CONN_SMTP_DEFAULT", smtp.connection(extra=extra))
    assert run("EmailOperator", "to='a@example.com'").value is None
    message = smtp.letters[0].message
    assert message["Subject"] == message.get_body().get_content().strip() == "On 2026-03-02"


@pytest.mark.parametrize(
    "given",
    [
        {"to": "a@example.com\nBcc: d@example.com"},
        {"to": "nobody"},
        {"to": []},
        {"subject": "=?utf-8?q?a=0ABcc:_d@example.com?="},
        {"custom_headers": {"X-A": "b\nBcc: d@example.com"}},
        {"custom_headers": {"Bcc: d\nX": "b"}},
    ],
)
def test_text_cannot_become_a_header(smtp, given):
    with pytest.raises(DefinitionError):
        send_email(**{"to": "a@example.com", "subject": "s", "html_content": "h"} | given)
    assert not smtp.letters


@pytest.mark.parametrize("security", ["starttls", "ssl"])
def test_the_server_is_verified(security, tmp_path, monkeypatch):
    with SmtpServer(tmp_path, security) as server:
        login = {"login": "ann", "password": "sesame"} if security == "starttls" else {}

        def send(**extra):
            extra["ssl"] = security == "ssl"
            monkeypatch.setenv("AIRFLOW_CONN_MAIL", server.connection(extra=extra, **login))
            send_email("a@example.com", "s", "h", conn_id="mail")

        with pytest.raises(TaskFailure, match="is not trusted"):
            send()
        send(ca_file=server.ca_file)
    assert [letter.login for letter in server.letters] == ["ann:sesame" if login else None]


def test_a_password_is_not_sent_in_the_clear(smtp, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_SMTP_DEFAULT", smtp.connection(login="a", password="sesame"))
    with pytest.raises(TaskFailure, match="offers no STARTTLS"):
        send_email("a@example.com", "s", "h")
