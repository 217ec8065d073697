import time
from dataclasses import replace

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from experiment.recruiters import signed_links
from experiment.storage.models import Absence, Participant
from experiment.web.app import create_app
from tests.lab import Lab
from tests.studies import write_timeline

KEY, OTHER_KEY = (rsa.generate_private_key(65537, 2048) for _ in range(2))
ANN = "a" * 24


@pytest.fixture
def lab(fake, fresh_settings, tmp_path):
    signed_links._client.cache_clear()
    fake.keys.append(jwt.algorithms.RSAAlgorithm.to_jwk(KEY.public_key(), as_dict=True) | {"kid": "1", "alg": "RS256"})
    study = write_timeline(
        tmp_path,
        steps={"read": {"kind": "text", "text": "Hello."}},
        recruitment={"signed_links": True},
        waves=[{"timeline": ["read"], "opens_hours": 0, "closes_hours": 9, "code": "WAVE"}],
    )
    return Lab(create_app(replace(fresh_settings, study=study, prolific_url=fake.url)), tmp_path)


def link(wave=1, key=KEY, kid="1", algorithm="RS256", **changes):
    ids = {"PROLIFIC_PID": ANN, "STUDY_ID": str(wave) * 24, "SESSION_ID": f"{wave}b" * 12}
    claims = {
        "iss": "https://www.prolific.com",
        "iat": int(time.time()),
        "exp": int(time.time()) + 120,
        "aud": "https://localhost/?PROLIFIC_PID={{%PROLIFIC_PID%}}",
        "sub": ids["SESSION_ID"],
        "prolific": ids | {"workspace_id": "w"},
    }
    return ids | {"prolific_token": jwt.encode(claims | changes, key, algorithm, {"kid": kid})}


def test_a_signed_link_enrols_and_still_leads_back_once_it_has_expired(lab, fake):
    ann = lab.visitor()
    ann.get("/", **link())
    ann.get("/", **link(exp=1))
    assert "CODE-finished" in ann.go_to("finished").page.html
    assert "CODE-finished" in lab.visitor().get("/", **link(exp=1)).text
    stranger = lab.visitor()
    assert stranger.get("/follow-up", **link(2, key=OTHER_KEY)).status_code == 403
    stranger.get("/follow-up", **link(2, aud="localhost"))
    assert stranger.page.step == "read-0-2"
    assert len(fake.calls) == 1, "the keys are kept"


def test_no_other_link_enrols(lab):
    for query in (
        link() | {"prolific_token": ""},
        link() | {"prolific_token": "not.a.token"},
        link() | {"PROLIFIC_PID": "c" * 24},
        link() | {"SESSION_ID": "c" * 24},
        link(key=OTHER_KEY),
        link(kid="2"),
        link(key=None, algorithm="none"),
        link(key="a secret of the sender's own choosing", algorithm="HS256"),
        link(exp=int(time.time()) - 90),
        link(iss="https://example.org"),
        link(aud="https://localhost.example.org/"),
    ):
        visitor = lab.visitor()
        assert (visitor.get("/", **query).status_code, visitor.notice) == (403, "unsigned"), query
        visitor.get("/study")
        assert visitor.notice == "lost"
    typist = lab.visitor()
    typist.get("/")
    assert typist.post({"person": ANN}, path="/").status_code == 403
    assert lab.rows(Participant) == lab.rows(Absence) == []


def test_without_the_keys_people_are_asked_to_try_again(lab, fake):
    fake.faults.append(500)
    ann = lab.visitor()
    assert (ann.get("/", **link()).status_code, ann.notice) == (503, "unchecked")
    ann.get("/", **link())
    assert ann.page.step == "consent"


def test_the_draft_asks_for_signed_links_and_simulated_people_need_none(lab, fake, run):
    run("draft")
    assert fake.drafts[0]["is_external_study_url_secure"] is True
    assert lab.visitor("simulated-1").arrive().notice == "unsigned"
    assert lab.rehearsal().visitor("simulated-1").arrive().page.step == "consent"
