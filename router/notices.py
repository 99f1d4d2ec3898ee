"""Notices: what the dashboard and the commands show as needing attention."""

from router.models import Notice


def raise_notice(key: str, text: str, link: str = "") -> None:
    """Raising the same key again replaces its text, so a recurring cause is told once."""
    Notice.objects.update_or_create(key=key, defaults={"text": text, "link": link})


def clear_notice(key: str) -> None:
    Notice.objects.filter(key=key).delete()


def open_notices() -> list[Notice]:
    return list(Notice.objects.order_by("-raised_at"))
