"""The PostgreSQL and S3 servers that .ci/with-services starts, and names in the environment."""

import os
import secrets
from contextlib import contextmanager

import psycopg
from sqlalchemy import make_url

POSTGRES = os.environ.get("BIASLAB_TEST_POSTGRES")
BUCKET = os.environ.get("BIASLAB_TEST_S3")


def available():
    return bool(POSTGRES and BUCKET)


def administer(statement):
    with psycopg.connect(POSTGRES, autocommit=True) as connection:
        connection.execute(statement)


@contextmanager
def new_database(template=None):
    """Yield the address of an empty database, or of a copy of the one at the address `template`."""
    name = f"test_{secrets.token_hex(8)}"
    administer(f"CREATE DATABASE {name} TEMPLATE {make_url(template).database if template else 'template1'}")
    try:
        yield make_url(POSTGRES).set(database=name).render_as_string(hide_password=False)
    finally:
        administer(f"DROP DATABASE {name} WITH (FORCE)")


def new_folder():
    return f"{BUCKET}/{secrets.token_hex(8)}"
