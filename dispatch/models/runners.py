"""What the processes that share a database must know of each other."""

from django.db import models


class Lease(models.Model):
    """A live runner. When it stops being renewed, the runner's tasks and open calls pass to the others."""

    id = models.BigIntegerField(primary_key=True)
    renewed = models.BigIntegerField()  # the clock's tick
    writes = models.BigIntegerField(default=0)  # the number of its writer's last transaction


class Throttle(models.Model):
    """When a provider may next be called, by its own word and by its per-minute limits. Unix seconds."""

    provider = models.CharField(primary_key=True, max_length=60)
    wait_until = models.FloatField(default=0)
    requests_due = models.FloatField(default=0)
    tokens_due = models.FloatField(default=0)
