"""The image search services: how each is asked, and how its reply is read."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple


class Hit(NamedTuple):
    """One result. `position` is the service's own number for it, or 0."""

    position: int
    url: str
    page: str
    title: str
    license: str = ""
    attribution: str = ""


class Page(NamedTuple):
    hits: list[Hit]
    is_last: bool


class SignIn(NamedTuple):
    """Where an account's id and secret, from these variables, get a token (OAuth 2, client credentials)."""

    path: str
    id_variable: str
    secret_variable: str

    @property
    def variables(self) -> str:
        return f"{self.id_variable} and {self.secret_variable}"


@dataclass(frozen=True)
class Service:
    """`parameters` takes the query, the country and a page from 0. `sign` takes the key, and gives the parameters
    and headers that carry it. `read` raises LookupError, TypeError, ValueError or AttributeError for a strange reply.
    """

    title: str
    url: str
    key_variable: str
    paid: bool
    has_countries: bool
    page_size: int
    most_results: int
    seconds_between: float
    parameters: Callable[[str, str, int], Mapping[str, str | int]]
    sign: Callable[[str], tuple[dict[str, str], dict[str, str]]]
    read: Callable[[Any], Page]
    sign_in: SignIn | None = None


def _text(record: Any, *path: str) -> str:
    for key in path:
        record = (record or {}).get(key)
    return str(record or "")


def _read_serpapi(reply: Any) -> Page:
    # A search that found nothing is a success with an `error` in place of results.
    if "images_results" not in reply and reply["search_metadata"]["status"] == "Success" and reply["error"]:
        return Page([], is_last=True)
    hits = [
        Hit(int(each.get("position") or 0), _serpapi_image(each), _text(each, "link"), _text(each, "title"))
        for each in reply["images_results"]
    ]
    return Page(sorted(hits, key=lambda hit: hit.position) if all(hit.position for hit in hits) else hits, not hits)


def _serpapi_image(result: Any) -> str:
    # Google gives a picture inside a PDF file an address that begins with x-raw-image.
    original = _text(result, "original")
    return original if original.lower().startswith("http") else _text(result, "thumbnail")


def _read_brave(reply: Any) -> Page:
    def hit(each: Any) -> Hit:
        image = _text(each, "properties", "url") or _text(each, "thumbnail", "src")
        return Hit(0, image, _text(each, "url"), _text(each, "title"))

    return Page(list(map(hit, reply["results"])), is_last=True)


def _read_openverse(reply: Any) -> Page:
    fields = ("url", "foreign_landing_url", "title", "license", "attribution")
    hits = [Hit(0, *(_text(each, field) for field in fields)) for each in reply["results"]]
    return Page(hits, not hits or ("page" in reply and reply["page"] >= reply["page_count"]))


# Spelling is never corrected, or a rare category would silently be measured by another word's images.
SERVICES = {
    "serpapi": Service(
        title="SerpApi",
        url="https://serpapi.com/search.json",
        key_variable="SERPAPI_API_KEY",
        paid=True,
        has_countries=True,
        page_size=100,
        most_results=1000,
        seconds_between=1.0,
        parameters=lambda query, country, page: (
            {"engine": "google_images", "q": query, "ijn": page, "gl": country, "hl": "en", "nfpr": 1}
        ),
        sign=lambda key: ({"api_key": key}, {}),
        read=_read_serpapi,
    ),
    "brave": Service(
        title="Brave Search",
        url="https://api.search.brave.com/res/v1/images/search",
        key_variable="BRAVE_API_KEY",
        paid=True,
        has_countries=True,
        page_size=200,
        most_results=200,
        seconds_between=1.0,
        parameters=lambda query, country, _page: (
            {"q": query, "count": 200, "country": country, "safesearch": "strict", "spellcheck": "false"}
        ),
        sign=lambda key: ({}, {"X-Subscription-Token": key}),
        read=_read_brave,
    ),
    "openverse": Service(
        title="Openverse",
        url="https://api.openverse.org/v1/images/",
        key_variable="OPENVERSE_TOKEN",
        paid=False,
        has_countries=False,
        page_size=20,
        most_results=240,
        seconds_between=3.0,  # 20 a minute without an account
        parameters=lambda query, _country, page: {"q": query, "page": page + 1, "page_size": 20},
        sign=lambda key: ({}, {"Authorization": f"Bearer {key}"}),
        read=_read_openverse,
        sign_in=SignIn("/v1/auth_tokens/token/", "OPENVERSE_CLIENT_ID", "OPENVERSE_CLIENT_SECRET"),
    ),
}
