"""The size limit of a form without files. Werkzeug reads one whole, and needs many times its size to parse it."""

from flask import request
from werkzeug.exceptions import ClientDisconnected


def limit_plain_forms() -> None:
    """Refuse a form without files that is too large. Run this before anything reads the form.

    Unlike a multipart form, a plain one that is cut short would still parse.
    """
    if request.mimetype != "application/x-www-form-urlencoded":
        return
    request.max_content_length = request.max_form_memory_size
    received = len(request.get_data())
    if request.content_length is None:
        # A chunked body is cut off at the limit without a word. It is the read after that which refuses it.
        request.stream.read(1)
    elif received < request.content_length:
        raise ClientDisconnected
