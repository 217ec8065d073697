"""--domain with a real Caddy and its own certificates, on loopback, and --print-service."""

import re
import shutil
import signal
import socket
import ssl
import subprocess
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from random import Random

import httpx
import psutil
import pytest

from experiment.common.images import MAX_BYTES
from experiment.common.simulated import made_up
from experiment.operations import https
from experiment.operations.https import Domain, caddy_config, caddy_in_front, find_caddy
from experiment.settings import Settings, SetupError
from experiment.simulation.person import Person
from experiment.simulation.remote import HttpBrowser
from experiment.storage.models import Participant, Upload
from tests.server import Server, free_port, has_ended, run, wait_for
from tests.studies import only
from tests.whole_lab import Member

needs_caddy = pytest.mark.skipif(not shutil.which("caddy"), reason="Caddy is not installed")
RECRUITER_ID = "5f8d0d55b54764421b7156c3"
CLIENT = "127.83.84.85"


def secure_client(port, folder):
    root = folder / "caddy" / "pki" / "authorities" / "local" / "root.crt"
    wait_for(lambda: root.exists() and root.stat().st_size)
    transport = httpx.HTTPTransport(ssl.create_default_context(cafile=root), local_address=CLIENT)
    client = httpx.Client(base_url=f"https://localhost:{port}", transport=transport, timeout=60, follow_redirects=True)

    def answers():
        with suppress(httpx.TransportError):
            return client.get("/healthz").is_success

    wait_for(answers)
    return client


def caddy_of(server):
    return next(child for child in server.workers() if child.name() == "caddy")


@needs_caddy
def test_a_study_runs_over_https_and_no_log_names_anyone(make_lab, tmp_path):
    lab, port, log = make_lab(only("images")), free_port(), tmp_path / "server.log"
    with Server(lab.settings, "--domain", f"localhost:{port}", log=log) as server:
        client = secure_client(port, lab.settings.data)
        ann = Person(lab.study, HttpBrowser(client), RECRUITER_ID, Random(1))
        page = ann.take_part(max_answers=1)
        assert [cookie.secure for cookie in client.cookies.jar] == [True]
        page = ann.browser.submit(page, {}, {"image": made_up.picture("nurse", 0, Random(1)).ljust(MAX_BYTES, b"\0")})
        assert lab.rows(Upload)[0].size == MAX_BYTES
        assert "CODE-finished" in ann.carry_on(page).html

        token, caddy = lab.rows(Participant)[0].token, caddy_of(server)
        assert {each.laddr.ip for each in caddy.net_connections() if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
        worker = next(child for child in server.workers() if child != caddy)
        worker.terminate()
        wait_for(lambda: has_ended(worker))
        assert client.get(f"/resume/{token}").is_success
        with suppress(httpx.ReadTimeout):  # Caddy would log a request that its client gave up on
            client.get(f"/resume/{token}", params=ann.link(), timeout=httpx.Timeout(60, read=0.001))
        server.process.terminate()
        server.process.wait()
        assert has_ended(caddy)
    assert f"Participants: https://localhost:{port}/" in log.read_text()
    assert [private for private in (RECRUITER_ID, token, CLIENT) if private in log.read_text()] == []


@needs_caddy
def test_a_lab_runs_over_https_and_ends_with_its_caddy(tmp_path):
    port, log = free_port(), tmp_path / "server.log"
    with Server(None, str(tmp_path / "lab"), "--domain", f"localhost:{port}", verb="lab", log=log) as server:
        ada = Member(None, "Ada")
        ada.client = secure_client(port, tmp_path / "lab" / ".lab")
        ada.accept(re.search(r"https://\S+/invitation/\S+", log.read_text())[0]).launch("one")
        assert f"https://localhost:{port}/s/one/?PROLIFIC_PID=" in ada.text
        assert ada.get("/s/one/console/").status_code == 200
        assert {cookie.secure for cookie in ada.client.cookies.jar} == {True}
        caddy_of(server).send_signal(signal.SIGKILL)
        wait_for(lambda: server.process.poll() is not None)
    assert "Caddy has ended" in log.read_text()


@needs_caddy
def test_caddy_never_reuses_a_connection_that_the_server_may_be_closing(tmp_path):
    class KeepsConnections(BaseHTTPRequestHandler):
        protocol_version, requests = "HTTP/1.1", 0

        def do_GET(self):
            self.requests += 1
            self.send_response(200)
            self.send_header("Content-Length", "0")
            self.send_header("Requests-On-This-Connection", str(self.requests))
            self.end_headers()

    port = free_port()
    with ThreadingHTTPServer(("127.0.0.1", 0), KeepsConnections) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with caddy_in_front(Domain("localhost", port), f"127.0.0.1:{server.server_port}", tmp_path / "caddy", 100):
            client = secure_client(port, tmp_path)
            counts = [client.get("/").headers["Requests-On-This-Connection"] for _ in range(3)]
            client.close()
        server.shutdown()
    assert counts == ["1"] * 3


@needs_caddy
def test_the_port_for_redirects_must_be_free_too(monkeypatch):
    port = free_port()
    monkeypatch.setattr(https, "_HTTPS_PORT", port)
    monkeypatch.setattr(Domain, "interface", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setattr(https, "_HTTP_PORT", taken.getsockname()[1])
        with pytest.raises(SetupError, match=f"Cannot listen on port {taken.getsockname()[1]}"):
            find_caddy(Domain("study.example.org", port))
        assert find_caddy(Domain("localhost", port))


def test_a_public_name_gets_redirects_and_insists_on_https(tmp_path):
    server = caddy_config(Domain.parse("https://Study.example.org/"), "127.0.0.1:8000", tmp_path, 5)["apps"]["http"]
    (server,) = server["servers"].values()
    assert (server["listen"], server["automatic_https"]) == ([":443"], {"disable_redirects": False})
    assert server["routes"][0]["match"] == [{"host": ["study.example.org"]}]
    assert [each["handler"] for each in server["routes"][0]["handle"]] == ["headers", "request_body", "reverse_proxy"]


@pytest.mark.parametrize("name", ["", "two words", "a.org/path", "*.org", "a.org:70000", "{env.HOME}", "http://a.org"])
def test_what_is_no_name_is_refused(name, tmp_path):
    result = run(Settings(data=tmp_path / "data"), "serve", "--domain", name, "--print-service")
    assert (result.exit_code, "such as study.example.org" in result.output) == (1, True)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
@pytest.mark.parametrize("verb", ["serve", "lab"])
def test_systemd_accepts_the_unit_and_nothing_is_made(tmp_path, verb):
    folder = tmp_path / '100% "my" $lab'
    arguments = [verb, *[folder] * (verb == "lab"), "--domain", "study.example.org", "--print-service"]
    unit = run(Settings(data=folder), *arguments).output
    assert '"--domain" "study.example.org"' in unit
    assert f'ReadWritePaths="-{tmp_path}/100%% \\"my\\" $lab"' in unit
    assert ('$$lab"' in unit, folder.exists()) == (verb == "lab", False)
    (tmp_path / "biaslab.service").write_text(unit)
    result = subprocess.run(["systemd-analyze", "verify", tmp_path / "biaslab.service"], capture_output=True, text=True)
    assert (result.returncode, "biaslab.service" in result.stderr) == (0, False), result.stderr
