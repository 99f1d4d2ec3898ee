"""State of the installation as a whole."""

from django.db import models


class Clock(models.Model):
    """One row. Every ordered write locks it first and takes its ids from it."""

    tick = models.BigIntegerField(default=0)
    # Moves whenever the registry, a price or a preference changes, so that caches know to reload.
    config_revision = models.BigIntegerField(default=0)


class Preference(models.Model):
    name = models.CharField(primary_key=True, max_length=60)
    value = models.JSONField(null=True)


class Notice(models.Model):
    """Something that needs a person's attention. One row per cause, however often it recurs."""

    key = models.CharField(primary_key=True, max_length=300)
    text = models.TextField()
    link = models.CharField(max_length=300, blank=True)
    raised_at = models.DateTimeField(auto_now=True)
