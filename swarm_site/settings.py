"""Settings. What users may change comes from the environment; see docs/configuration.md."""

import os
import secrets
from pathlib import Path

import dj_database_url
import platformdirs

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the assets inside this package; a checkout keeps them beside it.
ASSETS = _PACKAGE if (_PACKAGE / "fixtures").is_dir() else _PACKAGE.parent
FIXTURES = ASSETS / "fixtures"

SWARM_HOME = Path(os.environ.get("SWARM_HOME") or platformdirs.user_data_dir("swarm-router")).resolve()
SWARM_HOME.mkdir(mode=0o700, parents=True, exist_ok=True)

SECRET_KEY = secrets.token_urlsafe(50)
DEBUG = False
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django_htmx",
    "swarm_site",
    "dispatch",
    "router",
]
ROOT_URLCONF = "swarm_site.urls"
STATIC_URL = "/static/"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"

if os.environ.get("DATABASE_URL"):
    DATABASES = {"default": dj_database_url.config()}
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": str(SWARM_HOME / "swarm.sqlite3"),
            "OPTIONS": {
                "transaction_mode": "IMMEDIATE",
                "timeout": 60,
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
            },
        }
    }

CHANNEL_LAYERS = {"default": {"BACKEND": "channels.layers.InMemoryChannelLayer"}}
