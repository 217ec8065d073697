"""Serving an app: under gunicorn, or under waitress on Windows, which cannot fork."""

import gc
import logging
import socket
import sys
from wsgiref.types import WSGIApplication

from experiment.operations.queueing import RequestQueue
from experiment.settings import SetupError


def address_of(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def check_free(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise SetupError(f"Cannot listen on {host}, port {port}: {error.strerror}. Try --port {port + 1}.") from None


def run_server(app: WSGIApplication, address: str) -> None:
    """Serve an app until it is stopped. It must hold no database connection, since one cannot cross a fork."""
    app = RequestQueue(app)
    gc.freeze()  # or each full collection would pause a worker to look through every library again
    if sys.platform == "win32":
        run_waitress(app, address)
    else:
        from experiment.operations.gunicorn_server import Gunicorn

        Gunicorn(app, address).run()


def run_waitress(app: WSGIApplication, address: str) -> None:
    import waitress

    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns whenever a request waits for a thread
    # Windows can wait on 512 sockets. Whether to believe a proxy is the app's decision.
    waitress.serve(app, listen=address, threads=16, connection_limit=500, clear_untrusted_proxy_headers=False)
