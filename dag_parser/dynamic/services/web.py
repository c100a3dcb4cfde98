"""One HTTP exchange on httpx, bounded in time and in size."""

import logging
import ssl
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing
from typing import Any

import httpx

from dag_parser.dynamic.exceptions import TaskFailure
from dag_parser.dynamic.services.extras import is_on

MAX_RESPONSE_BYTES = 64 * 2**20
MAX_REDIRECTS = 20
TIMEOUT_SECONDS = 60
_LONGEST_EXCERPT = 200

# httpx logs each whole URL, and a webhook's path or an API's query is a secret.
logging.getLogger("httpx").setLevel(logging.WARNING)


class Unreachable(TaskFailure):
    pass


class Response:
    """httpx's response, with the attributes that code written for `requests` reads."""

    def __init__(self, streamed: httpx.Response, content: bytes) -> None:
        self.headers, self.elapsed = streamed.headers, streamed.elapsed
        self.url, self.reason = str(streamed.url), streamed.reason_phrase
        self.ok = not streamed.is_error
        kept = [pair for pair in self.headers.raw if pair[0].lower() != b"content-encoding"]
        self._whole = httpx.Response(
            streamed.status_code, headers=kept, content=content, request=streamed.request
        )

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_whole"), name)

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return f"<Response [{self.status_code}]>"

    def iter_content(self, chunk_size: int | None = 1) -> Iterator[bytes]:
        return self._whole.iter_bytes(chunk_size)

    def raise_for_status(self) -> None:
        if not self.ok:
            # The status comes first, as in Airflow, where code looks for it there.
            raise TaskFailure(
                f"{self.status_code}:{self.reason} from {origin(self.url)}. "
                f"{self.text[:_LONGEST_EXCERPT]}".strip()
            )


def origin(url: str | httpx.URL) -> str:
    """The part of a URL that is safe to show."""
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL as error:
        raise TaskFailure(f"The URL cannot be used: {error}") from None
    return f"{parsed.scheme}://{parsed.netloc.decode()}"


def exchange(
    method: str,
    url: str,
    headers: Mapping[str, str],
    private: Collection[str],
    auth: Any,
    options: Mapping[str, Any],
    query: Any,
    **payload: Any,
) -> Response:
    """The `private` headers, like `auth`, do not follow a redirect to another server."""
    server, timeout = origin(url), options.get("timeout") or TIMEOUT_SECONDS
    if isinstance(timeout, tuple | list):
        limits = httpx.Timeout(timeout[1], connect=timeout[0])
    else:
        limits = httpx.Timeout(float(timeout))
    proxy = options.get("proxy") or options.get("proxies", {}).get(httpx.URL(url).scheme)
    try:
        with httpx.Client(timeout=limits, verify=_trust(options), proxy=proxy) as client:
            target = httpx.URL(url).copy_merge_params(query) if query else url
            request = client.build_request(method, target, headers=headers, **payload)
            for _ in range(MAX_REDIRECTS + 1):
                with closing(client.send(request, stream=True, auth=auth)) as streamed:
                    if not (streamed.next_request and is_on(options.get("allow_redirects", True))):
                        return Response(streamed, _read(streamed))
                    request = streamed.next_request
                if origin(request.url) != server:
                    auth = None
                    for name in private:
                        request.headers.pop(name, None)
    except httpx.LocalProtocolError:
        raise TaskFailure("A header or the method has a character that HTTP forbids.") from None
    except httpx.TimeoutException:
        raise Unreachable(f"{server} did not answer within the timeout of {timeout} s.") from None
    except (httpx.HTTPError, OSError) as error:
        raise Unreachable(f"{method} to {server} failed: {error}") from None
    raise TaskFailure(f"{server} redirected more than {MAX_REDIRECTS} times.")


def _trust(options: Mapping[str, Any]) -> ssl.SSLContext:
    verify = options.get("verify", options.get("verify_ssl", True))
    if str(verify).lower() == "false":
        context = httpx.create_ssl_context(verify=False)
    elif is_on(verify):
        context = httpx.create_ssl_context()
    else:
        context = ssl.create_default_context(cafile=verify)
    if cert := options.get("cert"):
        context.load_cert_chain(*([cert] if isinstance(cert, str) else cert))
    return context


def _read(streamed: httpx.Response) -> bytes:
    content = bytearray()
    for chunk in streamed.iter_bytes():
        content += chunk
        if len(content) > MAX_RESPONSE_BYTES:
            raise TaskFailure(
                f"The response from {origin(streamed.url)} is past the limit of "
                f"{MAX_RESPONSE_BYTES:,} bytes. Stream it to a file in a PythonOperator."
            )
    return bytes(content)
