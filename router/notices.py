"""Notices: what the dashboard and the commands show as needing attention."""

from django.utils import timezone

from router.models import Notice

_unstored: dict[str, Notice] = {}


def raise_notice(key: str, text: str, link: str = "") -> None:
    """Raising the same key again replaces its text, so a recurring cause is told once."""
    Notice.objects.update_or_create(key=key, defaults={"text": text, "link": link})
    _unstored.pop(key, None)


def raise_unstored_notice(key: str, text: str) -> None:
    """For when the database cannot be written. It shows in this process only, until it is raised for good."""
    _unstored[key] = Notice(key=key, text=text, raised_at=timezone.now())


def clear_notice(key: str) -> None:
    Notice.objects.filter(key=key).delete()


def open_notices() -> list[Notice]:
    return [*_unstored.values(), *Notice.objects.exclude(key__in=list(_unstored)).order_by("-raised_at")]
