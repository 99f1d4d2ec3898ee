"""DATABASE_URL and REDIS_URL as Django's settings. Errors never quote them, since they hold passwords."""

import hashlib
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
from django.core.exceptions import ImproperlyConfigured

_LIBRARIES = ("channels_redis", "cryptography", "procrastinate", "psycopg", "psycopg_pool")

# A machine that loses power closes no connection. Without these, the others would wait hours for the
# clock row that it had locked, or for a database that has moved.
_CONNECTION_DEFAULTS = {
    "application_name": "swarm",
    "connect_timeout": 10,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
    "options": "-c idle_in_transaction_session_timeout=60s",
}


def postgres_settings(url: str) -> dict[str, Any]:
    form = "postgresql://user:password@host:5432/database"
    _check("DATABASE_URL", url, {"postgres", "postgresql"}, form)
    database = dj_database_url.parse(url, conn_health_checks=True)
    if not database["NAME"]:
        raise ImproperlyConfigured(f"DATABASE_URL: must name a database, as in {form}.")
    return {**database, "OPTIONS": _CONNECTION_DEFAULTS | database.get("OPTIONS", {})}


def redis_layer(url: str, secret_key: str) -> dict[str, Any]:
    """Publish and subscribe keeps nothing in Redis, so one that comes back empty lacks nothing."""
    _check("REDIS_URL", url, {"redis", "rediss", "unix"}, "redis://:password@host:6379")
    return {
        "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
        "CONFIG": {
            "hosts": [
                {"address": url, "socket_connect_timeout": 2, "socket_timeout": 2, "socket_keepalive": True}
            ],
            # Channels span Redis's numbered databases, and installations must not hear each other's batches.
            "prefix": "swarm-" + hashlib.sha256(f"channels:{secret_key}".encode()).hexdigest()[:16],
        },
    }


def _check(variable: str, url: str, schemes: set[str], form: str) -> None:
    try:
        address = urlsplit(url)
        sound = address.scheme in schemes and address.port != 0 and not address.fragment
    except ValueError:
        sound = False
    if not sound:
        raise ImproperlyConfigured(
            f"{variable}: must look like {form}, with any / ? # or @ in the password percent-encoded. "
            "Unset it to run on one machine."
        )
    if not all(map(find_spec, _LIBRARIES)):
        raise ImproperlyConfigured(
            f"{variable}: needs the `cluster` extra. Install it with: pip install 'swarm-router[cluster]', "
            "or `make cluster` in a checkout. Unset it to run on one machine."
        )
