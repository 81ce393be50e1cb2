"""Requests to Label Studio's API. They go to one address, and no message shows the token."""

import json
import os
import time
from typing import Any

import httpx2

from albench.contracts.errors import InputError

TOKEN = "LABEL_STUDIO_API_KEY"

_WHERE_TOKENS_ARE = "Label Studio gives one under Account & Settings, Personal Access Token."
_VERSION, _REFRESH = "/api/version/", "/api/token/refresh/"
_TIMEOUT = httpx2.Timeout(60, connect=10)
#: The seconds to wait before each further try, and the most that the server may ask for.
_PAUSES, _LONGEST_PAUSE = (0.5, 1, 2, 4), 60


class Refused(InputError):
    """The server has done nothing, and would answer the same again."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Unavailable(InputError):
    """The request may succeed later. It may also have been carried out all the same.

    Attributes:
        is_over: Whether the server is known to be no longer working on it.
    """

    def __init__(self, message: str, is_over: bool) -> None:
        super().__init__(message)
        self.is_over = is_over


class Client:
    """A server, and the token in the environment.

    Raises:
        InputError: If the address or the token is wrong.
    """

    def __init__(self, address: str) -> None:
        url, self._token = _checked(address), os.environ.get(TOKEN, "").strip()
        if not self._token:
            raise InputError(f"set {TOKEN} to your token. {_WHERE_TOKENS_ARE}")
        if not (self._token.isascii() and self._token.isprintable()):
            raise InputError(f"{TOKEN} holds characters that no token has. Set it again.")
        self.address, self._access = str(url).rstrip("/"), ""
        # A proxy could read the token in plain HTTP, so the environment's is used only with TLS.
        self._http = httpx2.Client(
            base_url=url, timeout=_TIMEOUT, follow_redirects=False, trust_env=url.scheme == "https"
        )

    def close(self) -> None:
        self._http.close()

    def sign_in(self) -> None:
        """The token is sent only to a server that says that it is Label Studio."""
        if "release" not in self.get(_VERSION):
            raise self._wrong_address()
        self._authorise()

    def get(self, path: str, **query: Any) -> Any:
        return self.repeatable("GET", path, params=query)

    def repeatable(self, method: str, path: str, **content: Any) -> Any:
        """The answer to a request that does no harm if it is carried out twice."""
        return self._request(method, path, _PAUSES, content)

    def create(self, path: str, **content: Any) -> Any:
        """The answer to a request that makes something, and so is never repeated on a guess."""
        return self._request("POST", path, (), content)

    def _authorise(self) -> None:
        """A personal access token is a JWT, which buys a token that lasts for a few minutes."""
        self._access = ""
        if self._token.count(".") != 2:
            self._http.headers["Authorization"] = f"Token {self._token}"
            return
        self._http.headers.pop("Authorization", None)
        bought = self.repeatable("POST", _REFRESH, json={"refresh": self._token})
        self._access = bought["access"]
        self._http.headers["Authorization"] = f"Bearer {self._access}"

    def _request(
        self, method: str, path: str, pauses: tuple[float, ...], content: dict[str, Any]
    ) -> Any:
        waits, may_renew = iter(pauses), path not in (_VERSION, _REFRESH)
        while True:
            asked_for = ""
            try:
                response = self._http.request(method, path, **content)
            except httpx2.RequestError as error:
                fault = f"does not answer ({self._quoted(str(error) or 'it took too long')})"
                is_over = isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout)
            else:
                status = response.status_code
                if status == 401 and may_renew:
                    may_renew = False
                    self._authorise()
                    continue
                if status < 500 and status not in (408, 429):
                    return self._content(response)
                # The other statuses may be those of a proxy that has stopped waiting.
                fault, is_over = f"answers with status {status}", status in (429, 500)
                asked_for = response.headers.get("Retry-After", "")
            if (pause := next(waits, None)) is None:
                advice = "Check the address, and that Label Studio is running."
                raise Unavailable(f"{self.address} {fault}. {advice}", is_over)
            time.sleep(min(int(asked_for), _LONGEST_PAUSE) if asked_for.isdecimal() else pause)

    def _content(self, response: httpx2.Response) -> Any:
        status = response.status_code
        if response.is_redirect:
            where = self._quoted(response.headers.get("Location", ""))
            raise Refused(
                f"{self.address} redirects to {where}, and the token is sent to no other address. "
                "Give Label Studio's own.",
                status,
            )
        try:
            content = response.json()
        except ValueError:
            content = None
        if response.is_success and isinstance(content, dict | list):
            return content
        if status == 413:
            raise Refused(
                f"{self.address} finds a request too large. Try a shorter --queue.", status
            )
        if not isinstance(content, dict) or response.url.path.endswith(_VERSION):
            raise self._wrong_address(f" (status {status})")
        said = self._quoted(json.dumps(content.get("validation_errors") or content.get("detail")))
        if status == 401:
            message = f"{self.address} refuses the token in {TOKEN}: {said}. {_WHERE_TOKENS_ARE}"
        else:
            message = f"{self.address} refuses a request with status {status}: {said}."
        raise Refused(message, status)

    def _wrong_address(self, sign: str = "") -> InputError:
        return InputError(
            f"Label Studio's API is not at {self.address}{sign}. Give the address of its start "
            "page, such as http://localhost:8080, with no /projects."
        )

    def _quoted(self, text: str) -> str:
        for secret in filter(None, (self._token, self._access)):
            text = text.replace(secret, "…")
        return text[:300]


def _checked(address: str) -> httpx2.URL:
    """The message does not repeat a bad address, which may hold a password or the token."""
    try:
        url = httpx2.URL(address)
        is_plain = url.host and not (url.userinfo or url.query or url.fragment)
        if url.scheme in ("http", "https") and is_plain and (url.port or 0) < 2**16:
            return url
    except (httpx2.InvalidURL, TypeError):
        pass
    raise InputError(
        "Label Studio's address must be like http://localhost:8080: with http:// or https://, and "
        "with no password or query."
    )
