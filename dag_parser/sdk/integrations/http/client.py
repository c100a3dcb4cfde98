"""Makes one HTTP request with `requests`, bounded in time and in size."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing
from io import BytesIO
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from dag_parser.sdk import current
from dag_parser.sdk.exceptions import TaskFailure
from dag_parser.sdk.integrations.common import is_on, library

if TYPE_CHECKING:
    import requests
else:
    requests = library("requests", "An HTTP request")

MAX_RESPONSE_BYTES = 64 * 2**20
MAX_REDIRECTS = 20
TIMEOUT_SECONDS = 60
_LONGEST_EXCERPT = 200
_CHUNK = 2**16
_CA_VARIABLES = "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR"
_DEFAULT_PORTS = {"http": 80, "https": 443}


class Unreachable(TaskFailure):
    """The server could not be reached, or its response was cut short."""


class HTTPError(TaskFailure, requests.HTTPError):
    """The server answered with a status from 400 up."""


def _status_is(*hundreds: int) -> property:
    doc = f"Whether the status is {' or '.join(f'{n}xx' for n in hundreds)}, as in httpx."
    return property(lambda response: response.status_code // 100 in hundreds, doc=doc)


class Response(requests.Response):
    """The response of `requests`, read whole, with the common attributes of httpx's as well."""

    is_informational, is_success = _status_is(1), _status_is(2)
    is_client_error, is_server_error, is_error = _status_is(4), _status_is(5), _status_is(4, 5)

    @property
    def reason_phrase(self) -> str:
        """The status's text, such as "Not Found": httpx's name for `reason`."""
        return self.reason or ""

    def read(self) -> bytes:
        """Return the whole body: httpx's method for what `content` gives."""
        return self.content

    def iter_bytes(self, chunk_size: int | None = None) -> Iterator[bytes]:
        """Yield the body in pieces of `chunk_size` bytes: httpx's name for `iter_content`."""
        return self.iter_content(chunk_size)

    def iter_text(self, chunk_size: int | None = None) -> Iterator[str]:
        """Yield the decoded body in pieces of `chunk_size` characters, or whole if that is None."""
        chunks: Iterator[str] = requests.utils.iter_slices(self.text, chunk_size)
        return chunks

    def iter_lines(self, *args: Any, **options: Any) -> Iterator[Any]:
        """Yield lines: with no argument, text in dagbeat's files and bytes in Airflow's."""
        if args or options or current.dialect_of("") != "dagbeat":
            return super().iter_lines(*args, **options)
        return iter(self.text.splitlines())

    def raise_for_status(self) -> None:
        """Raise `HTTPError` for a status from 400 up, without showing the URL's path or query."""
        if self.is_error:
            # The status comes first, as in Airflow, where code looks for it there.
            raise HTTPError(
                f"{self.status_code}:{self.reason} from {origin(self.url)}. "
                f"{self.text[:_LONGEST_EXCERPT]}".strip(),
                response=self,
            )


class _BoundedAdapter(requests.adapters.HTTPAdapter):
    """Reads each response up to the limit, be it a redirect or a challenge to log in."""

    def build_response(self, req: Any, resp: Any) -> Response:
        content = bytearray()
        with closing(super().build_response(req, resp)) as streamed:
            for chunk in streamed.iter_content(_CHUNK):
                content += chunk
                if len(content) > MAX_RESPONSE_BYTES:
                    raise TaskFailure(
                        f"The response from {origin(req.url)} is past the limit of "
                        f"{MAX_RESPONSE_BYTES:,} bytes. Stream it to a file in a PythonOperator."
                    )
        whole = Response()
        vars(whole).update(vars(streamed), _content=bytes(content))
        return whole


class _Session(requests.Session):
    """Drops the `private` headers when a redirect leads to another server."""

    def __init__(self, private: Collection[str]) -> None:
        super().__init__()
        self._private = private
        for scheme in _DEFAULT_PORTS:
            self.mount(f"{scheme}://", _BoundedAdapter())

    def rebuild_auth(self, prepared_request: Any, response: Any) -> None:
        if origin(prepared_request.url) != origin(response.url):
            prepared_request.hooks = {"response": []}  # drops digest authentication's hook
            for name in self._private:
                prepared_request.headers.pop(name, None)
        super().rebuild_auth(prepared_request, response)


def origin(url: str) -> str:
    """Return the URL's scheme, host and port, which are safe to show."""
    try:
        parts = urlsplit(url)
        host, port = parts.hostname or "", parts.port
    except ValueError:
        raise TaskFailure("The URL cannot be used: its host or port is not valid.") from None
    shown_port = "" if port in (None, _DEFAULT_PORTS.get(parts.scheme)) else f":{port}"
    return f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{shown_port}"


def send_request(
    method: str, url: str, private: Collection[str], options: Mapping[str, Any], **request: Any
) -> Response:
    """Make the request. No error shows the URL's path or query.

    `request` holds arguments of `requests.request`. `private` names headers for this server only.
    """
    server, timeout = origin(url), options.get("timeout") or TIMEOUT_SECONDS
    proxies, cert = options.get("proxies") or options.get("proxy") or {}, options.get("cert")
    with _Session(private) as session:
        session.max_redirects = int(options.get("max_redirects", MAX_REDIRECTS))
        session.trust_env = is_on(options.get("trust_env", True))
        try:
            response = session.request(
                method,
                url,
                timeout=(*timeout,) if isinstance(timeout, tuple | list) else float(timeout),
                allow_redirects=is_on(options.get("allow_redirects", True)),
                proxies=dict.fromkeys(_DEFAULT_PORTS, proxies)
                if isinstance(proxies, str)
                else dict(proxies),
                verify=_verification(options, session.trust_env),
                cert=(*cert,) if isinstance(cert, list) else cert,
                **request,
            )
        except requests.exceptions.InvalidHeader:
            raise TaskFailure("A header has a character that HTTP forbids.") from None
        except requests.TooManyRedirects as error:
            message = f"{server} redirected more than {session.max_redirects} times."
            raise _combined_error(error, TaskFailure, message) from None
        except (requests.exceptions.InvalidURL, requests.exceptions.InvalidSchema) as error:
            message = f"The URL on {server}, or the one that it redirects to, is not valid."
            raise _combined_error(error, TaskFailure, message) from None
        except requests.exceptions.InvalidJSONError as error:
            raise _combined_error(error, TaskFailure, f"The body is not JSON: {error}") from None
        except OSError as error:  # which includes the errors of `requests`
            cause = _cause_of(error)
            message = f"{method} to {server} failed: {cause}"
            if isinstance(cause, TimeoutError):
                message = f"{server} did not answer within the timeout of {timeout} s."
            raise _combined_error(error, Unreachable, message) from None
    assert isinstance(response, Response)
    response.raw = BytesIO(response.content)
    return response


def _combined_error(error: Exception, kind: type[TaskFailure], message: str) -> Exception:
    """Return an error of that `kind`, which a handler of the original's class catches too."""
    made: Exception = type(type(error).__name__, (kind, type(error)), {})(message)
    return made


def _cause_of(error: BaseException) -> BaseException:
    """Return the socket's or the parser's error, since those that wrap it quote the whole URL."""
    while type(error).__module__.startswith(("requests", "urllib3")):
        inner = error.__cause__ or getattr(error, "reason", None) or error.__context__
        if not isinstance(inner, BaseException):
            break
        error = inner
    return error


def _verification(options: Mapping[str, Any], trust_env: bool) -> bool | str:
    verify = options.get("verify", options.get("verify_ssl"))
    if verify is None or is_on(verify):
        return (trust_env and next(filter(None, map(os.environ.get, _CA_VARIABLES)), "")) or True
    return False if str(verify).lower() == "false" else str(verify)
