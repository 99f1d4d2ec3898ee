"""The server's connection pool. Django gives each request a thread, and each thread a connection."""

from django.db import connection

_POOL = {
    "min_size": 2,
    # The writer and the heartbeat keep one each. All WebSockets share one, and only while they read.
    "max_size": 16,
    "max_idle": 60,
    # Giving up early keeps the back-off short: the next request tries again.
    "reconnect_timeout": 3,
}


def use_pool() -> None:
    """Other commands connect directly, and so fail at once and with the cause where a pool would wait."""
    if connection.vendor == "postgresql":
        connection.settings_dict["OPTIONS"]["pool"] = _POOL


def drop_dead_connections() -> None:
    """After a restart of PostgreSQL, a request would find them one by one, and back off after each."""
    if pool := getattr(connection, "pool", None):
        pool.check()
