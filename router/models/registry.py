"""Providers, their models and their prices."""

from django.db import models


class Provider(models.Model):
    key = models.CharField(primary_key=True, max_length=60)
    # What each source says of it, by source: see router.registry.layers.
    layers = models.JSONField(default=dict)
    paused = models.TextField(blank=True)  # the reason
    # A few bytes of a hash of the key that failed, so that a new key ends the pause.
    paused_key = models.CharField(max_length=8, blank=True)


class ProviderModel(models.Model):
    name = models.CharField(primary_key=True, max_length=261)  # provider/id
    provider = models.ForeignKey(Provider, on_delete=models.CASCADE, related_name="models")
    layers = models.JSONField(default=dict)


class PriceRow(models.Model):
    """A price for a model, for a provider's tier, or for a tier anywhere. Rows are retired, never changed."""

    provider = models.CharField(max_length=60, blank=True)
    model = models.CharField(max_length=200, blank=True)
    tier = models.CharField(max_length=6, blank=True)
    price = models.JSONField()  # a router.pricing.price.Price, with its start
    source = models.CharField(max_length=12)
    recorded_at = models.DateTimeField()
    retired_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["provider", "model", "tier"], name="price_scope")]


class KeyGrant(models.Model):
    """An environment variable's value may be sent to this origin. Outlives the provider that asked."""

    variable = models.CharField(max_length=100)
    origin = models.CharField(max_length=300)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["variable", "origin"], name="one_grant")]


class SealedKey(models.Model):
    """A pasted key where machines share a database but no folder: see router.registry.key_store."""

    provider = models.CharField(primary_key=True, max_length=60)
    token = models.TextField()


class Seed(models.Model):
    """One row: which shipped catalogue was loaded last."""

    digest = models.CharField(max_length=64)
