"""A deployment's settings. Each is read from the environment variable named below; change one here if you prefer.

BIASLAB_DATA            the data folder, which holds one study (default: ./data)
BIASLAB_STUDY           the study file (default: the one that the data folder last served, else the bundled one)
BIASLAB_PUBLIC_URL      the address that participants use; https:// makes cookies secure (default: the request's own)
BIASLAB_BEHIND_PROXY    1 to believe the proxy's X-Forwarded-Proto and X-Forwarded-Host (default: 0)
DATABASE_URL            postgresql://USER:PASSWORD@HOST/NAME (default: SQLite in the data folder)
BIASLAB_DATABASE_SCHEMA the PostgreSQL schema that holds the study (default: the database's own)
BIASLAB_UPLOADS_URL     where uploaded pictures go: a folder, or s3://BUCKET/FOLDER (default: the data folder)
BIASLAB_SECRET_KEY      signs cookies (default: generated on first start, and kept in the data folder)
BIASLAB_ADMIN_PASSWORD  opens the console (default: likewise); several servers must be given the same of both
PROLIFIC_API_TOKEN      for `biaslab prolific`; the server does not need it
PROLIFIC_API_URL        where that command finds the API (default: Prolific itself)
"""

from experiment.settings import Settings

settings = Settings.from_environment()
