"""The files in deploy/, with a real nginx, and what gets into the logs."""

import logging
import shutil
import socket
import ssl
import subprocess
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from random import Random

import httpx
import pytest
from sqlalchemy import text

from experiment.common.images import MAX_BYTES
from experiment.common.simulated import made_up as materials
from experiment.operations import logs
from experiment.simulation.person import Person
from experiment.simulation.remote import HttpBrowser
from experiment.storage.models import Participant, Upload
from experiment.web.app import MAX_REQUEST_BYTES, create_app
from experiment.web.participant import arriving
from tests.lab import PASSWORD
from tests.server import Server, free_port, serving, wait_for
from tests.studies import only

DEPLOY = Path(__file__).parents[3] / "deploy"
NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
RECRUITER_ID = "5f8d0d55b54764421b7156c3"
# Any address in 127/8 is this machine. This one tells a client from a server in a log.
CLIENT = "127.83.84.85"


@contextmanager
def nginx(folder, upstream_port):
    """deploy/nginx.conf with only its ports, name and paths changed. Yields its two addresses and whom to trust."""
    plain, secure = free_port(), free_port()
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    files = ["-keyout", folder / "privkey.pem", "-out", folder / "fullchain.pem"]
    subprocess.run(["openssl", *request.split(), *files], check=True, capture_output=True)
    site = (DEPLOY / "nginx.conf").read_text()
    for old, new in {
        "listen 80": f"listen 127.0.0.1:{plain}",
        "listen 443": f"listen 127.0.0.1:{secure}",
        "listen [::]": "#",
        "127.0.0.1:8000": f"127.0.0.1:{upstream_port}",
        "/etc/letsencrypt/live/study.example.org": str(folder),
        "/var/log/nginx": str(folder),
        "https://study.example.org": f"https://127.0.0.1:{secure}",
    }.items():
        assert old in site
        site = site.replace(old, new)
    scratch = " ".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; error_log main-error.log info; events {}"
        f"http {{ access_log main-access.log; {scratch}\n{site} }}"
    )
    process = subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "main-error.log"])
    try:
        wait_for(lambda: (folder / "nginx.pid").exists() or process.poll() is not None)
        assert process.poll() is None
        trust = ssl.create_default_context(cafile=folder / "fullchain.pem")
        yield f"http://127.0.0.1:{plain}", f"https://127.0.0.1:{secure}", trust
    finally:
        process.terminate()
        process.wait()


def page_with_the_link(client):
    browser = HttpBrowser(client)
    browser.submit(browser.open("/console"), {"password": PASSWORD}, path="/console/sign-in")
    return browser.open("/console/recruiting").html


def send_bytes(url, data):
    address = ("127.0.0.1", httpx.URL(url).port)
    with socket.create_connection(address, 10, (CLIENT, 0)) as connection, suppress(ConnectionError):
        connection.sendall(data)
        connection.recv(1000)


@pytest.mark.skipif(not NGINX, reason="nginx is not installed")
def test_a_study_runs_over_https_behind_nginx_and_no_log_names_anyone(make_lab, tmp_path):
    lab = make_lab(only("images"))
    server = Server(replace(lab.settings, behind_proxy=True), log=tmp_path / "biaslab-server.log")
    with server, nginx(tmp_path, server.port) as (plain, secure, trust):
        client = httpx.Client(base_url=secure, transport=httpx.HTTPTransport(trust, local_address=CLIENT), timeout=60)
        ann = Person(lab.study, HttpBrowser(client), RECRUITER_ID, Random(1))
        arrival = client.get(plain, params=ann.link(), follow_redirects=True, headers={"X-Forwarded-Proto": "http"})
        assert arrival.url == f"{secure}/study"
        assert "max-age" in arrival.headers["Strict-Transport-Security"]
        assert [cookie.secure for cookie in client.cookies.jar] == [True]

        page = ann.take_part(max_answers=1)
        picture = materials.picture("nurse", 0, Random(1))
        too_large = client.post("/study", data=page.hidden, files={"image": ("a", bytes(MAX_REQUEST_BYTES))})
        assert (too_large.status_code, "nginx" in too_large.text) == (413, True)
        page = ann.browser.submit(page, {}, {"image": picture.ljust(MAX_BYTES, b"\0")})
        assert lab.rows(Upload)[0].size == MAX_BYTES
        token = lab.rows(Participant)[0].token
        assert "CODE-finished" in ann.carry_on(ann.browser.open(f"/resume/{token}")).html

        client.headers["X-Forwarded-Host"] = "elsewhere.example.org"
        assert f"{secure}/?PROLIFIC_PID=" in page_with_the_link(client)
        assert client.get("/console/export.zip").content.startswith(b"PK")

        client.get(f"/{RECRUITER_ID}")
        client.get(f"{plain}/.well-known/acme-challenge/{RECRUITER_ID}")
        for url in (plain, secure, server.url):
            send_bytes(url, f"GET /?PROLIFIC_PID={RECRUITER_ID} and more HTTP/1.1\r\n\r\n".encode())
            send_bytes(url, b"\x16\x03\x01\x00\x05hello\r\n\r\n")
        server.kill()
        assert client.get(f"/resume/{token}", params=ann.link()).status_code == 502

    logged = "".join(path.read_text() for path in tmp_path.glob("*.log"))
    assert all(line in logged for line in ("POST /study 413", "GET /resume 502", "Invalid request"))
    secrets = [PASSWORD, lab.app.secret_key, *client.cookies.values(), "a-password-for-postgres"]
    assert [private for private in (RECRUITER_ID, token, CLIENT, *secrets) if private in logged] == []


def test_the_proxys_upload_limit_is_the_apps():
    assert f"client_max_body_size {MAX_REQUEST_BYTES // 2**20}m;" in (DEPLOY / "nginx.conf").read_text()


def test_a_proxys_headers_are_not_believed_unless_there_is_one(lab):
    forged = {"X-Forwarded-Proto": "https", "X-Forwarded-Host": "elsewhere.example.org"}
    with serving(lab.settings) as url, httpx.Client(base_url=url, headers=forged) as client:
        assert f"{url}/?PROLIFIC_PID=" in page_with_the_link(client)
        assert [cookie.secure for cookie in client.cookies.jar] == [False]


@pytest.mark.parametrize(
    ("statement", "status"),
    [
        ("UPDATE participant SET recruiter_key = :value", 503),
        ("UPDATE participant SET step = NULL WHERE recruiter_id = :value", 503),
        ("INSERT INTO study_version (id) VALUES (CAST(CAST(:value AS text) AS integer))", 503),
        (None, 500),
    ],
)
def test_a_traceback_holds_no_values(lab, monkeypatch, caplog, statement, status):
    for name in (RECRUITER_ID, "bob"):
        lab.visitor(name).go_to("instructions")
    token = lab.rows(Participant)[0].token

    def fail(_token):
        with lab.inside() as session:
            session.execute(text(statement), {"value": RECRUITER_ID}) if statement else {}[RECRUITER_ID]

    monkeypatch.setattr(arriving, "by_token", fail)
    logs.keep_logs_private()
    response = create_app(lab.settings).test_client().get(f"/resume/{token}?PROLIFIC_PID={RECRUITER_ID}")
    assert (response.status_code, lab.study.text["unavailable_title"] in response.text) == (status, True)
    assert "GET /resume/<token>" in caplog.text
    assert "in fail" in caplog.text
    assert [private for private in (RECRUITER_ID, token) if private in caplog.text] == []


def test_gunicorns_line_about_a_failed_request_loses_its_path(caplog):
    logs.keep_logs_private()
    logging.getLogger("gunicorn.error").error("Error handling request %s %s", "GET", f"/?PROLIFIC_PID={RECRUITER_ID}")
    assert caplog.messages == ["Error handling request"]
