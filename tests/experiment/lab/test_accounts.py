from datetime import UTC, datetime, timedelta

import pytest

from experiment.lab.accounts import Accounts
from experiment.web.console.sign_ins import TRIES
from tests.server import run
from tests.whole_lab import PASSWORD


def is_in(member):
    return member.get("/").url.path == "/"


def invited(whole, name):
    whole.ada.post("/people", {"name": name})
    return whole.ada.link


def test_a_link_works_once_and_looking_at_it_does_not_use_it(whole):
    link, bo, late = invited(whole, "Bo"), whole.member("Bo"), whole.member("Bo")
    assert bo.get(link).status_code == 200
    assert "from 12 to 200" in bo.accept(link, "short").text
    assert "differ" in bo.post(link, {"password": PASSWORD, "again": PASSWORD + "!"}).text
    assert is_in(bo.accept(link))
    assert (late.accept(link, "another password").response.status_code, is_in(late)) == (404, False)
    stored = whole.lab.accounts.read_text() + whole.lab.log.read_text()
    assert [secret for secret in (PASSWORD, link.split("/")[-1], *bo.client.cookies.values()) if secret in stored] == []


def test_links_and_sessions_run_out(whole):
    link, past = invited(whole, "Bo"), datetime.now(UTC) - timedelta(seconds=1)
    with Accounts.changing(whole.lab.accounts) as accounts:
        accounts.named("Bo").link.ends_at = past
        accounts.named("Ada").sessions = dict.fromkeys(accounts.named("Ada").sessions, past)
    assert (whole.member("Bo").get(link).status_code, is_in(whole.ada)) == (404, False)


def test_names_are_one_however_they_are_typed_and_stay_text(whole):
    assert "already an account" in whole.ada.post("/people", {"name": "  ADA "}).text
    whole.member("<b>Zoë</b>").accept(invited(whole, "<b>Zoë</b>"))
    assert "<b>Zo" not in whole.ada.get("/people").text
    again = whole.member(" <B>zoe\u0308</b>")
    again.sign_in(f"{PASSWORD} ")
    assert is_in(again)


def test_guesses_lock_out_strangers_but_not_a_browser_that_has_signed_in(whole):
    whole.ada.post("/sign-out")
    assert not is_in(whole.ada)
    stranger = whole.member("Ada")
    assert [stranger.sign_in("a guess").status_code for _ in range(TRIES)] == [401] * TRIES
    assert stranger.sign_in().status_code == 429
    whole.ada.sign_in()
    assert is_in(whole.ada)


def test_a_new_password_ends_the_other_sessions(whole):
    other = whole.member("Ada")
    other.sign_in()
    new = {"password": "four other plain words", "again": "four other plain words"}
    assert "wrong" in whole.ada.post("/account", {"old": "not it", **new}).text
    assert is_in(other)
    whole.ada.post("/account", {"old": PASSWORD, **new})
    assert (is_in(whole.ada), is_in(other)) == (True, False)
    whole.ada.post(f"/people/{whole.ada.id}/link")
    other.accept(whole.ada.link)
    assert (is_in(whole.ada), is_in(other)) == (False, True)


def test_removing_someone_ends_their_sessions_and_their_links_at_once(whole):
    whole.ada.launch("one")
    bo = whole.ada.invite("Bo", "one", "owner")
    bo.post("/studies/one/team/invite", {"name": "Spare", "role": "owner"})
    spare = bo.link
    assert bo.get("/s/one/console/participants").url.path == "/s/one/console/participants"
    whole.ada.post(f"/people/{bo.id}/remove", {"sure": "on"})
    assert [bo.get(path).url.path for path in ("/s/one/console/participants", "/preview/one/draft")] == ["/sign-in"] * 2
    assert (bo.sign_in().status_code, bo.get(spare).status_code) == (401, 404)
    assert "Removed Bo" in whole.ada.get("/people").text


def test_taking_an_owner_off_a_team_shuts_them_out_even_by_a_link_that_they_kept(whole):
    whole.ada.launch("one")
    bo = whole.ada.invite("Bo", "one", "owner")
    bo.post("/studies/one/team/invite", {"name": "Spare", "role": "owner"})
    link = bo.link
    whole.ada.post("/studies/one/team", {"account": bo.id, "remove": ""})
    for member in (bo, whole.member("Spare").accept(link)):
        assert [member.get(path).status_code for path in ("/s/one/console/", "/studies/one/file")] == [403, 403]


@pytest.mark.parametrize(
    ("path", "fields", "reason"),
    [
        ("/people/{}/remove", {"sure": "on"}, "needs an administrator"),
        ("/people/{}/administrator", {"is": "no"}, "needs an administrator"),
        ("/studies/one/team", {"remove": ""}, "needs an owner"),
        ("/studies/one/team", {"role": "analyst"}, "needs an owner"),
    ],
)
def test_the_last_administrator_and_the_last_owner_stay(whole, path, fields, reason):
    whole.ada.make("one")
    if "administrator" in reason:
        whole.ada.invite("Bo", "one", "owner")
    assert reason in whole.ada.post(path.format(whole.ada.id), {"account": whole.ada.id, **fields}).text
    assert [whole.ada.get(page).status_code for page in ("/people", "/studies/one/file")] == [200, 200]


def test_the_account_of_a_studys_only_owner_stays_until_it_has_another(whole):
    whole.ada.post("/people", {"name": "Bo"})
    bo = whole.member("Bo").accept(whole.ada.link)
    bo.make("theirs")
    bo.post("/studies/theirs/team/invite", {"name": "Never came", "role": "owner"})
    remove = f"/people/{bo.id}/remove"
    assert "the only one of theirs" in whole.ada.post(remove, {"sure": "on"}).text
    assert bo.get("/studies/theirs/file").url.path == "/studies/theirs/file"
    whole.ada.post("/studies/theirs/join")
    assert "Bo is removed" in whole.ada.post(remove, {"sure": "on"}).text


def test_the_command_makes_a_new_administrator_when_the_password_is_lost(whole):
    assert "There is no lab" in run(None, "lab", whole.lab.path / "mistyped", "--invite").output
    printed = run(None, "lab", whole.lab.path, "--invite").output
    assert whole.member("Cy").accept(printed.split(":8000")[1].strip()).get("/people").status_code == 200
