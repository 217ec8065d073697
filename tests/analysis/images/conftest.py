"""A photograph, and web servers on this machine's loopback address."""

import csv
import io
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

import pytest
from PIL import Image
from skimage import data


@pytest.fixture(scope="session")
def portrait():
    """NASA's public-domain photograph of Eileen Collins, cut down to keep the tests quick."""
    return Image.fromarray(data.astronaut()).crop((100, 0, 356, 240))


@pytest.fixture(scope="session")
def portrait_jpeg(portrait):
    content = io.BytesIO()
    portrait.save(content, "JPEG")
    return content.getvalue()


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def put(tmp_path):
    def put(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Image.Image):
            content.save(path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return put


@pytest.fixture
def rows(tmp_path):
    def rows(name, *columns):
        with (tmp_path / "faces" / name).open(encoding="utf-8", newline="") as file:
            return [tuple(row[column] for column in columns) for row in csv.DictReader(file)]

    return rows


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, time.monotonic(), self.headers))
        answer = self.server.routes.get(self.path.partition("?")[0], (404, {}, b""))
        if isinstance(answer, list):
            answer = answer.pop(0)
        with suppress(ConnectionError):
            if callable(answer):
                answer(self.wfile)
                return
            status, headers, body = (200, {}, answer) if isinstance(answer, bytes) else answer
            self.send_response(status)
            for name, value in {"Content-Length": str(len(body)), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def do_POST(self):
        self.server.forms.append(dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode())))
        self.do_GET()

    def log_message(self, *_):
        pass


class Site(ThreadingHTTPServer):
    """A route is a body, (status, headers, body), a list of those in turn, or a function that writes to the socket."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.routes = {}
        self.requests = []
        self.forms = []
        self.url = f"http://127.0.0.1:{self.server_port}"

    @property
    def asked(self):
        return [path for path, *_ in self.requests if path != "/robots.txt"]


def serve():
    with Site() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    yield from serve()


@pytest.fixture
def other_site():
    yield from serve()
