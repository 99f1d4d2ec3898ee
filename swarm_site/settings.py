"""Settings. What users may change comes from the environment; see docs/configuration.md."""

import os
from pathlib import Path
from urllib.parse import urlsplit

import platformdirs
from django.core.exceptions import ImproperlyConfigured

from swarm_site.cluster.addresses import postgres_settings, redis_layer
from swarm_site.secret_key import load_secret_key

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the assets inside this package; a checkout keeps them beside it.
ASSETS = _PACKAGE if (_PACKAGE / "fixtures").is_dir() else _PACKAGE.parent
FIXTURES = ASSETS / "fixtures"

SWARM_HOME = (
    Path(os.environ.get("SWARM_HOME") or platformdirs.user_data_dir("swarm-router")).expanduser().resolve()
)
try:
    SWARM_HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
    SECRET_KEY = os.environ.get("SWARM_SECRET_KEY") or load_secret_key(SWARM_HOME)
except OSError as error:
    raise ImproperlyConfigured(f"SWARM_HOME: cannot use {SWARM_HOME}: {error.strerror}.") from error

DEBUG = False
INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django_htmx",
    "swarm_site",
    "dispatch",
    "router",
]
MIDDLEWARE = [
    "swarm_site.middleware.content_policy",
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "swarm_site.middleware.SignInRequired",
    "swarm_site.middleware.Refusals",
]
ROOT_URLCONF = "swarm_site.urls"
STATIC_URL = "/static/"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "OPTIONS": {
            "builtins": [
                "django.templatetags.static",
                "router.templatetags.formats",
                "router.templatetags.ui",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "swarm_site.pages.frame.frame",
            ],
        },
    }
]
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

# Storage

SQLITE_FILE = SWARM_HOME / "swarm.sqlite3"
_POSTGRES_URL, REDIS_URL = os.environ.get("DATABASE_URL"), os.environ.get("REDIS_URL")

if _POSTGRES_URL:
    DATABASES = {"default": postgres_settings(_POSTGRES_URL)}
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": str(SQLITE_FILE),
            "OPTIONS": {
                "transaction_mode": "IMMEDIATE",
                "timeout": 60,
                "cached_statements": 512,
                "init_command": (
                    "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA temp_store=MEMORY"
                ),
            },
        }
    }

if REDIS_URL:
    CHANNEL_LAYERS = {"default": redis_layer(REDIS_URL, SECRET_KEY)}
else:
    CHANNEL_LAYERS = {"default": {"BACKEND": "channels.layers.InMemoryChannelLayer"}}

# With both, Procrastinate hands out the work. Otherwise every runner works on every batch.
SHARES_WORK = bool(_POSTGRES_URL and REDIS_URL)
if SHARES_WORK:
    INSTALLED_APPS.append("procrastinate.contrib.django")
    PROCRASTINATE_AUTODISCOVER_MODULE_NAME = ""
RUNS_BATCHES = True  # `swarm serve --no-worker` turns it off

# Access

LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "/"
LOGOUT_REDIRECT_URL = "sign-in"
CSRF_FAILURE_VIEW = "swarm_site.errors.csrf_failure"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
AUTH_PASSWORD_VALIDATORS = [
    {
        "NAME": "django.contrib.auth.password_validation.MinimumLengthValidator",
        "OPTIONS": {"min_length": 10},
    },
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
]
# The largest batch file, and room for the form around it.
DATA_UPLOAD_MAX_MEMORY_SIZE = 201 * 2**20
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5_000

ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
PUBLIC_URL = os.environ.get("SWARM_PUBLIC_URL", "").lower().rstrip("/")
if PUBLIC_URL:
    _public = urlsplit(PUBLIC_URL)
    if _public.scheme not in {"http", "https"} or not _public.hostname or _public.path:
        raise ImproperlyConfigured(
            "SWARM_PUBLIC_URL: must look like https://swarm.example.com, with no path."
        )
    ALLOWED_HOSTS.append(f"[{_public.hostname}]" if ":" in _public.hostname else _public.hostname)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if PUBLIC_URL.startswith("https:"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    # Joining the browsers' preload list is for a domain's owner to decide.
    SILENCED_SYSTEM_CHECKS = ["security.W021"]

# With DEBUG off, Django would otherwise log errors nowhere.
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain", "level": "WARNING"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        # The visitor is told what is wrong; a traceback for each stray request would bury real errors.
        "django.security.DisallowedHost": {"level": "CRITICAL"},
        # These log each second of an outage. swarm_site.cluster and the runner report it once.
        "channels_redis": {"level": "CRITICAL"},
        "procrastinate": {"level": "CRITICAL"},
        "psycopg.pool": {"level": "ERROR"},
    },
}
