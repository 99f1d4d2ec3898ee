"""What sign-in keeps beside Django's users and sessions, and who shares the database."""

from django.conf import settings
from django.db import models


class SignInLink(models.Model):
    """Deleted when it is used. Only the hash of its token is stored."""

    digest = models.CharField(primary_key=True, max_length=64)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE)
    expires_at = models.DateTimeField()


class SignInAttempt(models.Model):
    """A password that was wrong, or is still being checked."""

    username = models.CharField(max_length=150)
    address = models.CharField(max_length=100)
    made_at = models.DateTimeField(auto_now_add=True, db_index=True)


class Peer(models.Model):
    """A server or worker on a shared PostgreSQL. Marks are a few bytes of a hash."""

    role = models.CharField(max_length=20)
    host = models.CharField(max_length=255)
    pid = models.IntegerField()
    secret_mark = models.CharField(max_length=8)
    variables = models.JSONField()  # marks of the names that are set in its environment
    seen_at = models.DateTimeField()
