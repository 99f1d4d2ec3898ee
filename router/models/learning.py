"""Decisions, feedback, and the log that the learner is rebuilt from."""

from django.db import models


class Decision(models.Model):
    """Sends a task to a model. The attempt that carries it out has the same id."""

    id = models.BigIntegerField(primary_key=True)
    model = models.CharField(max_length=300)
    kind = models.CharField(max_length=60)
