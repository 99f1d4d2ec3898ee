"""The ledger, and the running totals that spare readers from summing it. Amounts are nanodollars."""

from django.db import models


class CallStatus(models.TextChoices):
    OPEN = "open"
    OK = "ok"
    ERROR = "error"
    CUT = "cut"  # ended without a bill from the provider, which may still charge for it
    CANCELLED = "cancelled"  # cut by the user or the client


class Basis(models.TextChoices):
    REPORTED = "reported"  # the provider said what it cost
    COMPUTED = "computed"  # the provider's token counts at the registry's price
    ESTIMATED = "estimated"  # token counts estimated here


class Purpose(models.TextChoices):
    ANSWER = "answer"
    JUDGE = "judge"


class Call(models.Model):
    """One HTTP request. The row is committed before the request leaves."""

    id = models.BigIntegerField(primary_key=True)
    # Plain numbers: the ledger stays whole whatever becomes of a batch.
    batch_id = models.BigIntegerField()
    task_id = models.BigIntegerField()
    attempt_id = models.BigIntegerField()
    api_key_id = models.BigIntegerField(db_default=0)  # 0 for none
    runner = models.BigIntegerField()
    purpose = models.CharField(max_length=8, choices=Purpose)
    provider = models.CharField(max_length=60)
    model = models.CharField(max_length=300)
    kind = models.CharField(max_length=60)
    started_at = models.DateTimeField()
    status = models.CharField(max_length=10, choices=CallStatus)
    http_status = models.IntegerField(null=True)
    duration_ms = models.IntegerField(db_default=0)

    # These four do not overlap. Reasoning tokens are a part of the output.
    input_tokens = models.BigIntegerField(db_default=0)
    cache_read_tokens = models.BigIntegerField(db_default=0)
    cache_write_tokens = models.BigIntegerField(db_default=0)
    output_tokens = models.BigIntegerField(db_default=0)
    reasoning_tokens = models.BigIntegerField(db_default=0)

    reserved = models.BigIntegerField()
    cost = models.BigIntegerField(db_default=0)
    held = models.BigIntegerField(db_default=0)  # what a cut call keeps of its reservation, beyond its cost
    basis = models.CharField(max_length=10, choices=Basis, db_default=Basis.ESTIMATED)
    price_level = models.CharField(max_length=16)
    guessed = models.BooleanField()  # priced from a generic level, not from the provider's own prices
    rates = models.TextField()  # the price applied, as JSON
    raw_usage = models.TextField(db_default="")
    error = models.TextField(db_default="")

    class Meta:
        indexes = [
            models.Index(fields=["task_id"], name="call_by_task"),
            models.Index(fields=["batch_id"], name="call_by_batch"),
            models.Index(fields=["runner"], condition=models.Q(status="open"), name="call_open"),
            # It only ever grows at its end, and lets a list of calls be filtered without reading their rows.
            models.Index(
                fields=[
                    "started_at",
                    "id",
                    "api_key_id",
                    "provider",
                    "model",
                    "kind",
                    "status",
                    "basis",
                    "guessed",
                ],
                name="call_by_time",
            ),
        ]

    @property
    def prompt_tokens(self) -> int:
        return self.input_tokens + self.cache_read_tokens + self.cache_write_tokens

    @property
    def seconds(self) -> float:
        return self.duration_ms / 1000


class Meter(models.Model):
    """What counts against one cap: a batch's, a day's or a key's."""

    name = models.CharField(primary_key=True, max_length=60)
    committed = models.BigIntegerField()  # costs, and what cut calls hold
    reserved = models.BigIntegerField()  # by calls in flight


class Rollup(models.Model):
    """Closed calls summed by period and by everything that the cost pages group by."""

    hour = models.IntegerField()  # the period's first, counted from 1970 in UTC
    batch_id = models.BigIntegerField()
    api_key_id = models.BigIntegerField()
    provider = models.CharField(max_length=60)
    model = models.CharField(max_length=300)
    kind = models.CharField(max_length=60)

    calls = models.BigIntegerField()
    errors = models.BigIntegerField()
    duration_ms = models.BigIntegerField()  # of the calls that succeeded
    input_tokens = models.BigIntegerField()
    cache_read_tokens = models.BigIntegerField()
    cache_write_tokens = models.BigIntegerField()
    output_tokens = models.BigIntegerField()
    reasoning_tokens = models.BigIntegerField()
    cost = models.BigIntegerField()
    estimated_cost = models.BigIntegerField()
    guessed_cost = models.BigIntegerField()
    held = models.BigIntegerField()

    class Meta:
        abstract = True
        constraints = [
            models.UniqueConstraint(
                fields=["hour", "batch_id", "api_key_id", "provider", "model", "kind"], name="%(class)s_cell"
            )
        ]


class Spend(Rollup):
    """By hour."""

    class Meta(Rollup.Meta):
        indexes = [models.Index(fields=["batch_id"], name="spend_by_batch")]


class DailySpend(Rollup):
    """By day, so that a report on months reads few rows."""


class Repricing(models.Model):
    """The record of a repricing. It moves with the calls, so it is true even of one that was interrupted."""

    confirmed_at = models.DateTimeField(auto_now_add=True)
    confirmed_by = models.CharField(max_length=200)
    scope = models.JSONField()
    changes = models.JSONField(default=dict)  # model → [calls, cost before, cost after]
    finished = models.BooleanField(default=False)
