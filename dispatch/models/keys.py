"""API keys. Only a key's hash is stored."""

from django.db import models


class ApiKey(models.Model):
    class Period(models.TextChoices):
        DAY = "day"
        MONTH = "month"

    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    prefix = models.CharField(max_length=16)  # enough of the key to recognise it by
    admin = models.BooleanField(default=False)
    policy = models.CharField(max_length=10, blank=True)  # rules, learned, or empty to follow the mode
    answer_value = models.BigIntegerField(null=True)  # nanodollars
    providers = models.JSONField(null=True)  # None allows all
    limit = models.BigIntegerField(null=True)  # nanodollars per period
    period = models.CharField(max_length=5, choices=Period, default=Period.MONTH)
    created_at = models.DateTimeField(auto_now_add=True)
    revoked_at = models.DateTimeField(null=True)
