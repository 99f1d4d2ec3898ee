"""Password sign-in, with a limit on wrong guesses that holds across processes."""

from datetime import timedelta

from django.contrib.auth import authenticate
from django.contrib.auth.models import User
from django.utils import timezone

from router.errors import Refusal
from router.storage.clock import ordered
from swarm_site.models import SignInAttempt

WINDOW_MINUTES = 15
GUESSES_PER_NAME = 5
GUESSES_PER_ADDRESS = 20


class WrongPassword(Refusal):
    status = 401


class TooManyAttempts(Refusal):
    status = 429


def check_password(name: str, password: str, address: str) -> User:
    name = User.normalize_username(name.strip())[:150]
    attempts = SignInAttempt.objects.filter(username=name.lower()[:150])
    _count_attempt(name.lower()[:150], address[:100])
    known = User.objects.filter(username__iexact=name).first()
    user = authenticate(username=known.username if known else name, password=password)
    if not isinstance(user, User):
        raise WrongPassword("That name and password do not match.")
    attempts.delete()
    return user


def _count_attempt(name: str, address: str) -> None:
    """Counted before the password is checked, so that guesses sent together cannot pass the limit."""
    with ordered():
        attempts = SignInAttempt.objects
        attempts.filter(made_at__lt=timezone.now() - timedelta(minutes=WINDOW_MINUTES)).delete()
        if (
            attempts.filter(username=name).count() >= GUESSES_PER_NAME
            or attempts.filter(address=address).count() >= GUESSES_PER_ADDRESS
        ):
            raise TooManyAttempts(
                f"Too many wrong passwords. Wait {WINDOW_MINUTES} minutes, or ask an admin for a link."
            )
        attempts.create(username=name, address=address)
