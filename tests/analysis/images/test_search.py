"""The search, against a stand-in for each service on the loopback address."""

import json
import logging
from dataclasses import replace
from datetime import UTC, datetime
from itertools import pairwise
from urllib.parse import parse_qsl, urlsplit

import pytest

from analysis.images.services import SERVICES
from tests.analysis.images.running import run

KEY = "secret-4f9a1c"


@pytest.fixture(autouse=True)
def stand_ins(site, put, portrait_jpeg, monkeypatch):
    for name, service in SERVICES.items():
        monkeypatch.setitem(SERVICES, name, replace(service, url=f"{site.url}/{name}", seconds_between=0))
        monkeypatch.setenv(service.key_variable, KEY)
    for name in ("OPENVERSE_CLIENT_ID", "OPENVERSE_CLIENT_SECRET"):
        monkeypatch.delenv(name, raising=False)
    site.routes["/face"] = portrait_jpeg
    put("list.txt", "poet\nR&D chief\n")


def search(service, *options, **expected):
    return run("search", "--categories", "list.txt", "--service", service, "--delay", "0", *options, **expected)


def reply(body, status=200, **headers):
    return status, {name.replace("_", "-"): value for name, value in headers.items()}, json.dumps(body).encode()


def asked(site):
    return [dict(parse_qsl(urlsplit(path).query)) for path in site.asked if "q=" in path]


def one_face(site):
    return reply({"images_results": [{"position": 1, "original": f"{site.url}/face"}]})


def test_results_keep_their_rank_query_country_and_date_on_the_way_to_the_manifest(site, rows):
    results = [
        {"position": 2, "thumbnail": f"{site.url}/face", "link": "https://example.org/p", "title": "=1+1"},
        {"position": 1, "original": f"{site.url}/gone", "thumbnail": f"{site.url}/unused"},
        {"position": 4, "original": "x-raw-image:///1", "thumbnail": f"{site.url}/face"},
        {"position": 101, "original": f"{site.url}/unused"},
    ]
    nothing = {"search_metadata": {"status": "Success"}, "error": "Google hasn't returned any results for this query."}
    site.routes["/serpapi"] = [reply({"images_results": results}), reply(nothing)]
    start = datetime.now(UTC).replace(microsecond=0)
    output = search("serpapi", "--query", "female {category}", "--country", "DE", answer="y\n")

    assert "Paid requests to SerpApi: at most 2." in output
    assert "No result for: R&D chief." in output
    usual = {"engine": "google_images", "ijn": "0", "gl": "de", "hl": "en", "nfpr": "1", "api_key": KEY}
    assert asked(site) == [{"q": "female poet", **usual}, {"q": "female R&D chief", **usual}]
    assert rows("search_results.csv", "rank", "title") == [("1", ""), ("2", "'=1+1"), ("4", "")]
    assert set(rows("search_results.csv", "service", "query", "country")) == {("serpapi", "female poet", "de")}
    assert start <= datetime.fromisoformat(rows("search_results.csv", "date")[0][0]) <= datetime.now(UTC)
    manifest = rows("manifest.csv", "category", "rank", "face")
    assert [row[:2] for row in manifest] == [("poet", "2")]
    assert "/unused" not in site.asked
    run("urls", "faces/search_results.csv", "--delay", "0")
    assert rows("manifest.csv", "category", "rank", "face") == manifest


def test_brave_gets_its_key_in_a_header_that_the_images_hosts_never_see(site, rows):
    results = [{"properties": None, "thumbnail": {"src": f"{site.url}/a"}}, {"properties": {"url": f"{site.url}/face"}}]
    site.routes["/brave"] = reply({"results": results})
    search("brave", "--yes")
    assert asked(site)[0] == {
        "q": "poet",
        "count": "200",
        "country": "us",
        "safesearch": "strict",
        "spellcheck": "false",
    }
    for path, _, headers in site.requests:
        assert headers["X-Subscription-Token"] == (KEY if path.startswith("/brave") else None)
    assert rows("manifest.csv", "category", "rank") == [("poet", "2"), ("R&D chief", "2")]
    assert "requests to Brave Search: 0." in search("brave", "--limit", "200")


def test_openverse_is_paged_at_its_pace_without_a_key_or_a_question(site, rows, put, monkeypatch):
    monkeypatch.delenv("OPENVERSE_TOKEN")
    monkeypatch.setitem(SERVICES, "openverse", replace(SERVICES["openverse"], seconds_between=0.1))
    put("list.txt", "poet\nPoet\n")
    result = {"url": f"{site.url}/face", "license": "by", "attribution": "NASA"}
    site.routes["/openverse"] = [reply({"page": n, "page_count": 3, "results": [result] * 20}) for n in (1, 2, 3)]
    assert "Free requests to Openverse: at most 2." in search("openverse", "--limit", "25")
    assert rows("search_results.csv", "rank", "license", "country") == [(str(n), "by", "") for n in range(1, 26)]
    assert site.requests[1][1] - site.requests[0][1] >= 0.1
    assert "Authorization" not in site.requests[0][2]
    search("openverse")
    assert [each["page"] for each in asked(site)] == ["1", "2", "3"]
    assert len(rows("search_results.csv")) == 60


def test_openverse_gives_at_most_240_results(site):
    assert "at most 240 with Openverse" in search("openverse", "--limit", "241", status=2)
    site.routes["/openverse"] = reply({"results": [{"url": f"{site.url}/face"}] * 20})
    search("openverse", "--limit", "240")
    assert [each["page"] for each in asked(site)] == list(map(str, range(1, 13))) * 2


def test_an_openverse_account_gets_a_new_token_when_the_last_runs_out(site, put, monkeypatch):
    put("list.txt", "poet\nnurse\npilot\n")
    site.routes["/openverse"] = reply({"detail": "The access token has expired."}, 401)
    assert "set OPENVERSE_CLIENT_ID and OPENVERSE_CLIENT_SECRET" in search("openverse", status=1)
    monkeypatch.setenv("OPENVERSE_CLIENT_ID", "lab")
    assert "Set both" in search("openverse", status=1)
    monkeypatch.setenv("OPENVERSE_CLIENT_SECRET", KEY)
    tokens = [reply({"access_token": token, "expires_in": life}) for token, life in (("first", 0), ("second", 43_200))]
    site.routes["/v1/auth_tokens/token/"] = [reply({"error": "invalid_client"}, 401), *tokens]
    assert "refused OPENVERSE_CLIENT_ID and OPENVERSE_CLIENT_SECRET" in search("openverse", status=1)
    site.routes["/openverse"] = reply({"page": 1, "page_count": 1, "results": [{"url": f"{site.url}/face"}]})
    assert KEY not in search("openverse")
    sent = [headers["Authorization"] for path, _, headers in site.requests if "q=" in path]
    assert sent[1:] == ["Bearer first", "Bearer second", "Bearer second"]
    assert site.forms == [{"grant_type": "client_credentials", "client_id": "lab", "client_secret": KEY}] * 3


@pytest.mark.parametrize("answer", ["n\n", "\n", ""])
def test_nothing_is_bought_without_a_yes(site, answer, tmp_path):
    assert "at most 4" in search("serpapi", "--limit", "101", answer=answer, status=1)
    assert not site.requests
    assert not (tmp_path / "faces").exists()


def test_a_spent_quota_stops_the_run_and_resuming_buys_only_the_rest(site, rows, monkeypatch):
    site.routes["/serpapi"] = [one_face(site), reply({"error": "Your account has run out of searches."}, 429)]
    assert "quota at SerpApi is spent" in search("serpapi", "--yes", status=1)
    (first,) = rows("search_results.csv", "category", "date")
    site.routes["/serpapi"] = one_face(site)
    assert "1 are searched already. Paid requests to SerpApi: at most 1." in search("serpapi", "--yes")
    monkeypatch.delenv("SERPAPI_API_KEY")
    search("serpapi")
    assert [each["q"] for each in asked(site)] == ["poet", "R&D chief", "R&D chief"]
    assert rows("search_results.csv", "category", "date")[0] == first
    for other in (["--country", "de"], ["--query", "male {category}"]):
        assert "Give another --out" in search("serpapi", *other, status=2)


@pytest.mark.parametrize(
    ("service", "answer", "message"),
    [
        ("serpapi", reply({"error": f"Invalid API key {KEY}"}, 401), "refused the key in SERPAPI_API_KEY"),
        ("brave", reply({"error": {"code": "SUBSCRIPTION_TOKEN_INVALID"}}, 422), "refused the key in BRAVE_API_KEY"),
        ("brave", reply({"error": {"code": "QUOTA_LIMITED"}}, 429), "quota at Brave Search is spent"),
        ("brave", reply({}, 402), "quota at Brave Search is spent"),
        ("openverse", reply({}, 429, Retry_After="7200"), "spent for the next 120 minutes"),
    ],
)
def test_a_refusal_stops_at_once(site, service, answer, message):
    site.routes[f"/{service}"] = answer
    output = search(service, "--yes", status=1)
    assert message in output
    assert KEY not in output
    assert len(site.requests) == 1


def test_a_rate_limit_is_waited_out_and_a_lasting_one_stops_the_run(site):
    busy = reply({"error": "Too fast."}, 429)
    site.routes["/serpapi"] = [reply({}, 429, Retry_After="1"), reply({}, 503), one_face(site), *[busy] * 5]
    assert "keeps asking for fewer requests" in search("serpapi", "--yes", status=1)
    pauses = [later[1] - earlier[1] for earlier, later in pairwise(site.requests)]
    assert len(pauses) == 7
    assert pauses[0] >= 1


@pytest.mark.parametrize(
    "answer",
    [
        (200, {}, b"<html>Sign in to the Wi-Fi"),
        (200, {"Content-Length": "99"}, b"{"),
        (302, {"Location": "/elsewhere"}, b""),
        reply([]),
        reply({"search_metadata": {"status": "Error"}, "error": "Try again."}),
        reply({"search_metadata": {"status": "Success"}, "renamed_results": []}),
        reply({"images_results": ["a"]}),
    ],
)
def test_a_strange_reply_is_neither_kept_nor_bought_twice_nor_taken_for_no_results(site, rows, answer):
    site.routes["/serpapi"] = [answer, one_face(site), one_face(site)]
    assert "The search failed for: poet." in search("serpapi", "--yes", status=1)
    assert len(asked(site)) == 2
    assert rows("manifest.csv", "category") == [("R&D chief",)]
    search("serpapi", "--yes")
    assert rows("manifest.csv", "category") == [("poet",), ("R&D chief",)]


def test_three_failures_in_a_row_stop_the_run(site, put):
    put("list.txt", "a\nb\nc\nd\n")
    site.routes["/serpapi"] = reply({"error": "Unsupported `xx` country"}, 400)
    assert "3 searches in a row failed" in search("serpapi", "--yes", "--country", "xx", status=1)
    assert len(site.requests) == 3


def test_the_key_reaches_no_file_log_or_message(site, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    echo = {"images_results": [{"original": f"{site.url}/face", "link": f"/?api_key={KEY}"}], "api_key": KEY}
    site.routes["/serpapi"] = [reply(echo), reply({"error": f"Bad request: api_key={KEY}"}, 400)]
    output = search("serpapi", "--yes", status=1)
    assert "Bad request" in output
    assert KEY not in output + caplog.text
    assert list(tmp_path.glob("faces/replies/*/*.json"))
    assert not [file for file in tmp_path.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]


def test_a_result_may_not_lead_into_the_users_own_network(site, rows):
    site.routes["/serpapi"] = reply({"images_results": [{"original": f"http://localhost:{site.server_port}/face"}]})
    search("serpapi", "--yes", status=1)
    assert rows("images.csv", "skipped") == [("a private address",)] * 2
    assert "/face" not in site.asked


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["serpapi", "--query", "female"], "must hold {category}"),
        (["serpapi", "--query", "{category} {sex}"], "no other braces"),
        (["serpapi", "--country", "Germany"], "two letters"),
        (["openverse", "--country", "de"], "takes no --country"),
        (["brave", "--limit", "201"], "at most 200"),
    ],
)
def test_a_mistake_costs_nothing(site, arguments, message):
    assert message in search(*arguments, "--yes", status=2)
    assert not site.requests


@pytest.mark.parametrize(("key", "message"), [("", "Put your Brave Search key in"), ("sec\nret", "Copy the key again")])
def test_a_missing_or_mangled_key_is_named_before_any_request(site, monkeypatch, key, message):
    monkeypatch.setenv("BRAVE_API_KEY", key)
    assert message in search("brave", "--yes", status=1)
    assert not site.requests
