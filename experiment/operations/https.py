"""HTTPS through Caddy, which runs beside the server, and gets and renews its certificate."""

import json
import logging
import os
import re
import shutil
import signal
import socket
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from experiment.settings import SetupError

_DOMAIN = re.compile(r"(?:https://)?([a-z0-9](?:[a-z0-9.-]*[a-z0-9])?)(?::([1-9]\d{0,4}))?/?")
_HTTP_PORT, _HTTPS_PORT = 80, 443


@dataclass(frozen=True)
class Domain:
    name: str
    port: int

    @classmethod
    def parse(cls, text: str) -> Self:
        found = _DOMAIN.fullmatch(text.strip().lower())
        if not found or int(found[2] or 0) > 65535:
            raise SetupError("--domain must be a name that points to this machine, such as study.example.org.")
        return cls(found[1], int(found[2] or _HTTPS_PORT))

    def __str__(self) -> str:
        return self.name if self.port == _HTTPS_PORT else f"{self.name}:{self.port}"

    @property
    def url(self) -> str:
        return f"https://{self}"

    @property
    def is_local(self) -> bool:
        """Whether the name is this machine's own. Caddy then makes the certificate itself, and listens only here."""
        return self.name in ("localhost", "127.0.0.1") or self.name.endswith(".localhost")

    @property
    def redirects(self) -> bool:
        """Whether Caddy also listens for plain HTTP, and sends it on to HTTPS."""
        return self.port == _HTTPS_PORT and not self.is_local

    @property
    def interface(self) -> str:
        return "127.0.0.1" if self.is_local else ""


def caddy_config(domain: Domain, upstream: str, folder: Path, max_bytes: int) -> dict[str, Any]:
    # Caddy would reuse a connection for longer than the server keeps it, and answer 502 if it closed at that moment.
    transport = {"protocol": "http", "keep_alive": {"enabled": False}}
    handlers = [
        {"handler": "headers", "response": {"set": {"Strict-Transport-Security": ["max-age=31536000"]}}},
        {"handler": "request_body", "max_size": max_bytes},
        {"handler": "reverse_proxy", "upstreams": [{"dial": upstream}], "transport": transport},
    ]
    server = {
        "listen": [f"{domain.interface}:{domain.port}"],
        "protocols": ["h1", "h2"],
        "read_header_timeout": "60s",
        "automatic_https": {"disable_redirects": not domain.redirects},
        # A browser that has been told to insist on HTTPS would do so for every other program on localhost too.
        "routes": [{"match": [{"host": [domain.name]}], "handle": handlers[domain.is_local :]}],
    }
    return {
        "admin": {"disabled": True, "config": {"persist": False}},
        # Its lines about requests would hold clients' addresses and private links.
        "logging": {"logs": {"default": {"level": "WARN", "include": ["tls"]}}},
        "storage": {"module": "file_system", "root": str(folder.resolve())},
        "apps": {
            "http": {"servers": {"biaslab": server}},
            "pki": {"certificate_authorities": {"local": {"install_trust": False}}},
        },
    }


def find_caddy(domain: Domain) -> str:
    """Return Caddy's path. Raises SetupError if it is not installed, or could not listen on its ports."""
    if not (program := shutil.which("caddy")):
        raise SetupError("--domain needs Caddy. On Debian, run: apt-get install caddy && systemctl disable --now caddy")
    for port in (domain.port, *[_HTTP_PORT] * domain.redirects):
        try:
            socket.create_server((domain.interface, port)).close()
        except PermissionError:
            raise SetupError(
                f"This user may not listen on port {port}. Add --print-service for a systemd unit that may."
            ) from None
        except OSError as error:
            raise SetupError(
                f"Cannot listen on port {port}: {error.strerror}. Stop the web server that has it; "
                "for Debian's own Caddy, run: systemctl disable --now caddy"
            ) from None
    return program


@contextmanager
def caddy_in_front(domain: Domain, upstream: str, folder: Path, max_bytes: int) -> Iterator[None]:
    """Run Caddy, with its certificates in `folder`. If it ends, so does the server, and systemd starts both again."""
    program, owner, stopping = find_caddy(domain), os.getpid(), threading.Event()
    folder.mkdir(mode=0o700, exist_ok=True)
    config = folder / "caddy.json"
    config.write_text(json.dumps(caddy_config(domain, upstream, folder, max_bytes), indent=2), encoding="utf-8")
    caddy = subprocess.Popen([program, "run", "--config", config], stdin=subprocess.DEVNULL)

    def end_with_caddy() -> None:
        caddy.wait()
        if not stopping.wait(1):  # Ctrl+C reaches both
            logging.getLogger(__name__).error("Caddy has ended, so nobody can reach the server. Stopping.")
            os.kill(owner, signal.SIGTERM)

    threading.Thread(target=end_with_caddy, daemon=True).start()
    try:
        yield
    finally:
        if os.getpid() == owner:  # a worker leaves through here too
            stopping.set()
            caddy.terminate()
            caddy.wait()
