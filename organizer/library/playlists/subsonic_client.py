"""Talk to a server by the OpenSubsonic API (https://opensubsonic.netlify.app/docs/api-reference/).

The password, or a token made from it, goes to the server's address and nowhere else: no redirect is followed and no
proxy is used. The password itself is only ever in the body of a request, since addresses end up in logs.
"""

import hashlib
import json
import secrets
import time
from collections.abc import Callable, Iterator
from typing import Any, Self
from urllib.parse import quote_plus, urlsplit

import httpx

from organizer.errors import OrganizerError

CLIENT = "genre-organizer"
GREETING_SECONDS = 15  # For the first answer, which costs a server nothing.
ANSWER_SECONDS = 120  # Supysonic reads every track of every playlist just to list the playlists.
LARGEST_ANSWER = 128 << 20
MOST_SONGS = 2_000_000
PAGE = 500  # The most that the API allows for a list of albums; servers cap searches likewise.

# Error codes of the API.
_MISSING_PARAMETER, _SERVER_TOO_OLD, _WRONG_PASSWORD, _NO_TOKENS, _NO_SUCH_SIGN_IN = 10, 30, 40, 41, 42
_NO_POST = 405, 501  # HTTP's.

Item = dict[str, Any]


class ServerError(OrganizerError):
    """The server answered, but refused. `code` is the API's error code, or else the HTTP status."""

    def __init__(self, message: str, code: object = None) -> None:
        super().__init__(message)
        self.code = code


def server_address(url: str) -> str:
    """The address as it is remembered. A wrong one is not repeated in the error, as it may hold a password."""
    try:
        parts = urlsplit(str(url).strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and httpx.URL(parts.geturl())
    except (ValueError, httpx.InvalidURL):
        usable = False
    if not usable:
        raise OrganizerError("Give the server's whole address, such as http://nas:4533 or https://music.example.org.")
    if "@" in parts.netloc or parts.query:
        raise OrganizerError("Give the server's address without a name, a password or anything after a '?'.")
    # What a browser shows for Navidrome ends in /app/#/..., and the API's own address in /rest.
    path = parts.path.rstrip("/").removesuffix("/rest").removesuffix("/app" if parts.fragment else "")
    return f"{parts.scheme}://{parts.netloc.lower()}{path}"


class Server:
    """A context manager that signs in. Whatever goes wrong is an OrganizerError."""

    def __init__(self, address: str, user: str, password: str) -> None:
        self.address, self.user, self._password = address, user, password
        self._as_token, self._by_post = True, True
        self._token = ""
        # With a transport of its own, httpx takes no proxy from the environment.
        self._http = httpx.Client(transport=httpx.HTTPTransport(), follow_redirects=False)

    def __enter__(self) -> Self:
        try:
            self._sign_in()
        except BaseException:
            self._http.close()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self._http.close()

    @property
    def ids_at_once(self) -> int:
        """Tomcat, under Airsonic, drops what follows 1,000 parameters. An address may have about 8,000 characters."""
        return 500 if self._by_post else 50

    def call(self, method: str, **parameters: Any) -> Item:
        values = {"u": self.user, "c": CLIENT, "f": "json", **self._credentials(), **parameters}
        status, body = self._exchange(method, values, GREETING_SECONDS if method == "ping" else ANSWER_SECONDS)
        try:
            answer = json.loads(body)["subsonic-response"]
            if answer["status"] == "ok" and status == 200:
                return answer
            code, message = answer["error"].get("code"), answer["error"].get("message")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            cause = "does not answer as a Subsonic server does" if status == 200 else f"answered with HTTP {status}"
            raise ServerError(f"{self.address} {cause}.", status) from None
        if code == _WRONG_PASSWORD:
            raise ServerError(f"{self.address} does not take this password for the user {self.user}.", code)
        raise ServerError(f"{self.address} refused {method}: {self._without_secrets(message)} (error {code}).", code)

    def items(self, method: str, container: str, name: str, **parameters: Any) -> list[Item]:
        """The list `name` within `container` of the answer. Each item has an `id`, as text."""
        try:
            found = (self.call(method, **parameters)[container] or {}).get(name) or []
            # Older servers give a list of one as that one item, and ids as numbers.
            return [item | {"id": str(item["id"])} for item in ([found] if isinstance(found, dict) else found)]
        except (LookupError, TypeError, AttributeError):
            raise ServerError(f"{self.address} gave an answer to {method} that cannot be understood.") from None

    def playlists(self) -> list[Item]:
        """The user's own. The server also lists the public ones of others."""
        found = self.items("getPlaylists", "playlists", "playlist")
        return [each for each in found if str(each.get("owner") or self.user).casefold() == self.user.casefold()]

    def songs(self) -> Iterator[Item]:
        """All songs. OpenSubsonic finds them with an empty query, Gonic with two quotes, and Airsonic with neither."""
        for query in "", '""':
            search = {"query": query, "artistCount": 0, "albumCount": 0, "songCount": PAGE}
            found = False
            try:
                for song in self._pages(
                    lambda offset, search=search: self.items(
                        "search3", "searchResult3", "song", **search, songOffset=offset
                    )
                ):
                    found = True
                    yield song
            except ServerError as error:
                if found or error.code != _MISSING_PARAMETER:
                    raise
            if found:
                return
        by_name = {"type": "alphabeticalByName", "size": PAGE}
        for album in self._pages(lambda n: self.items("getAlbumList2", "albumList2", "album", **by_name, offset=n)):
            yield from self.items("getAlbum", "album", "song", id=album["id"])

    def _pages(self, page_at: Callable[..., list[Item]]) -> Iterator[Item]:
        """A server may give fewer than were asked for, so only an empty page is the end."""
        seen: set[str] = set()
        offset = 0
        while page := page_at(offset):
            new = {item["id"]: item for item in page if item["id"] not in seen}
            if not new and len(page) != PAGE:
                return  # It ignores the paging, and gave everything at once.
            if not new or offset > MOST_SONGS:
                raise ServerError(f"{self.address} does not come to the end of its list of songs.")
            seen.update(new)
            offset += len(page)
            yield from new.values()

    def _sign_in(self) -> None:
        try:
            self.call("ping")
        except ServerError as error:
            if error.code in _NO_POST:
                self._by_post = False
            elif error.code in (_MISSING_PARAMETER, _SERVER_TOO_OLD, _NO_TOKENS, _NO_SUCH_SIGN_IN):
                # A server that stores only a hash of the password cannot check a token.
                self._as_token = False
            else:
                raise
            self.call("ping")

    def _credentials(self) -> dict[str, str]:
        secret = self._password.encode(errors="surrogateescape")
        if not self._as_token:
            return {"v": "1.12.0", "p": f"enc:{secret.hex()}"}
        salt = secrets.token_hex(8)
        self._token = hashlib.md5(secret + salt.encode()).hexdigest()
        return {"v": "1.13.0", "t": self._token, "s": salt}

    def _exchange(self, method: str, values: dict[str, Any], seconds: float) -> tuple[int, bytes]:
        verb, place = ("POST", "data") if self._by_post else ("GET", "params")
        url, deadline, body = f"{self.address}/rest/{method}.view", time.monotonic() + seconds, bytearray()
        options: dict[str, Any] = {place: values, "timeout": seconds}
        try:
            with self._http.stream(verb, url, **options) as response:
                if 300 <= response.status_code < 400:
                    target = response.headers.get("location", "").partition("?")[0].partition("/rest/")[0]
                    raise OrganizerError(
                        f"{self.address} redirects to {self._without_secrets(target)}, and the password is not sent "
                        "on. If that is your server, give its address."
                    )
                for part in response.iter_bytes():
                    body += part
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("too slow")
                    if len(body) > LARGEST_ANSWER:
                        raise OrganizerError(f"{self.address} gave an answer of more than {LARGEST_ANSWER >> 20} MB.")
                return response.status_code, bytes(body)
        except httpx.TimeoutException:
            raise OrganizerError(f"{self.address} did not answer within {seconds} seconds.") from None
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise OrganizerError(f"Cannot reach {self.address}: {self._without_secrets(error)}.") from None

    def _without_secrets(self, text: object) -> str:
        """A server may repeat the request in its message."""
        secret, said = self._password.encode(errors="surrogateescape"), str(text)
        for form in secret.hex(), self._password, quote_plus(secret), self._token:
            said = said.replace(form, "***") if form else said
        return said[:300].rstrip(".")
