"""Where the gateway's conversations have been served, so that any process can keep one on its model."""

from django.db import models


class Mark(models.Model):
    """A conversation as it stood at some turn. It holds no text."""

    id = models.BigIntegerField(primary_key=True)  # a hash of the API key and the messages, or of a tool call
    attempt_id = models.BigIntegerField()
    model = models.CharField(max_length=300)
    served_at = models.FloatField()  # Unix seconds
