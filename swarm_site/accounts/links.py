"""One-time sign-in links."""

import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.utils import timezone

from dispatch.keys import digest
from swarm_site.models import SignInLink

LINK_PATH = "login/"
LIFETIME = timedelta(hours=24)


def new_link(user: User) -> str:
    """The link's path."""
    token, now = secrets.token_hex(24), timezone.now()
    SignInLink.objects.filter(expires_at__lte=now).delete()
    SignInLink.objects.create(digest=digest(token), user=user, expires_at=now + LIFETIME)
    return f"/{LINK_PATH}{token}/"


def redeem_link(token: str) -> User | None:
    live = SignInLink.objects.filter(digest=digest(token), expires_at__gt=timezone.now())
    link = live.select_related("user").first()
    # Of two requests that race, only the one that deletes the row gets in.
    return link.user if link and live.delete()[0] else None
