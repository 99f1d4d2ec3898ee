"""What the processes that share a database must know of each other. Times are Unix seconds."""

from django.db import models


class Lease(models.Model):
    """A live runner. When it expires, the runner's tasks and open calls pass to the others."""

    id = models.BigIntegerField(primary_key=True)
    expires = models.FloatField()


class Throttle(models.Model):
    """When a provider may next be called, by its own word and by its per-minute limits."""

    provider = models.CharField(primary_key=True, max_length=60)
    wait_until = models.FloatField(default=0)
    requests_due = models.FloatField(default=0)
    tokens_due = models.FloatField(default=0)
