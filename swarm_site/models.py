"""What sign-in keeps beside Django's users and sessions."""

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
