"""Batches, their tasks, and each model's attempts at them.

Models and providers are named, not linked, so history outlives the registry. Amounts are nanodollars.
Ids of tasks and attempts come from the clock. JSON is kept as text, which holds any character.
"""

from django.db import models


class BatchStatus(models.TextChoices):
    RUNNING = "running"
    PAUSED = "paused"
    DONE = "done"
    CANCELLED = "cancelled"


class Pause(models.TextChoices):
    """Why a batch is paused."""

    USER = "user"
    BUDGET = "budget"
    DAILY_LIMIT = "daily_limit"
    KEY_LIMIT = "key_limit"
    PROVIDER = "provider"
    SAMPLE = "sample"
    CHECKS = "checks"


class Batch(models.Model):
    name = models.CharField(max_length=200)
    # A key's gateway turns of one day are kept as a batch too, which no runner works on.
    is_gateway = models.BooleanField(default=False)
    status = models.CharField(max_length=10, choices=BatchStatus, default=BatchStatus.RUNNING, db_index=True)
    pause = models.CharField(max_length=12, choices=Pause, blank=True)
    reason = models.TextField(blank=True)
    resume_at = models.DateTimeField(null=True)  # when to try again what is waiting for a time
    paused_config = models.BigIntegerField(default=0)  # a later configuration may have lifted the pause
    options = models.TextField()  # BatchOptions as JSON
    fingerprint = models.CharField(max_length=64, db_index=True)
    idempotency_key = models.CharField(max_length=300, null=True, unique=True)  # noqa: DJ001
    api_key = models.ForeignKey(
        "dispatch.ApiKey", null=True, on_delete=models.PROTECT, related_name="batches"
    )
    submitted_by = models.CharField(max_length=200, blank=True)
    runner = models.BigIntegerField(null=True)  # while this runner lives, no other takes the tasks

    budget = models.BigIntegerField(null=True)  # as the user gave it
    cap = models.BigIntegerField(null=True)  # the budget, or the guard for a batch without one
    expected_cost = models.BigIntegerField(default=0)
    max_cost = models.BigIntegerField(default=0)
    cost = models.BigIntegerField(default=0)

    distinct_models = models.IntegerField(default=0)  # as planned, until the batch ends
    total = models.IntegerField(default=0)
    running = models.IntegerField(default=0)
    done = models.IntegerField(default=0)
    failed = models.IntegerField(default=0)
    cancelled = models.IntegerField(default=0)
    # Until enough answers get through the checks to trust them, failing on every model is counted.
    checks_trusted = models.BooleanField(default=False)
    checks_survived = models.IntegerField(default=0)
    checks_failed = models.IntegerField(default=0)

    auditioning = models.BooleanField(default=False)  # the held tasks wait for an audition to end
    review_at = models.IntegerField(
        null=True
    )  # if it learns from its checks: finished tasks until it re-plans
    plans = models.IntegerField(default=0)  # made since the first
    text_deleted = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    @property
    def waiting(self) -> int:
        return self.total - self.running - self.done - self.failed - self.cancelled


class TaskStatus(models.TextChoices):
    WAITING = "waiting"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Queue(models.TextChoices):
    """Where a task stands with the runners."""

    READY = "ready"
    CLAIMED = "claimed"
    PARKED = "parked"  # no model can take it for now
    HELD = "held"  # behind a sample or an audition
    TWIN = "twin"  # takes its result from an identical task
    OUT = "out"


class Task(models.Model):
    """One row of the matrix. It is narrow, so that 200,000 can be filtered at once; see TaskBody."""

    id = models.BigIntegerField(primary_key=True)
    batch = models.ForeignKey(Batch, on_delete=models.CASCADE, related_name="tasks", db_index=False)
    position = models.IntegerField()
    label = models.CharField(max_length=200)  # the id that the user gave it
    excerpt = models.CharField(max_length=160)
    kind = models.CharField(max_length=60)
    status = models.CharField(max_length=10, choices=TaskStatus)
    queue = models.CharField(max_length=8, choices=Queue)
    runner = models.BigIntegerField(null=True)
    twin_of = models.BigIntegerField(null=True)
    # The planned, running or final attempt: the id of its decision, and its model.
    decision = models.BigIntegerField(null=True)
    model = models.CharField(max_length=300)
    provider = models.CharField(max_length=60)
    contenders = models.TextField(db_default="")  # in an audition, the models that all answer it, as JSON
    attempt_count = models.IntegerField(db_default=0)
    # Attempts up to this id were made before the user's last retry or re-run, and bind nothing after it.
    restarted_after = models.BigIntegerField(db_default=0)
    error = models.TextField(db_default="")
    check_passed = models.BooleanField(null=True)  # of the final answer
    doubt = models.FloatField(db_default=0.0)  # how much a rating would teach the router
    expected_cost = models.BigIntegerField(db_default=0)
    cost = models.BigIntegerField(db_default=0)
    input_tokens = models.BigIntegerField(db_default=0)
    output_tokens = models.BigIntegerField(db_default=0)
    revision = models.BigIntegerField()  # the clock's tick when it, or an attempt of it, last changed

    class Meta:
        indexes = [
            models.Index(fields=["batch", "position"], name="task_by_position"),
            models.Index(fields=["batch", "revision"], name="task_by_revision"),
            models.Index(fields=["batch", "queue", "provider", "position"], name="task_by_queue"),
            models.Index(fields=["twin_of"], condition=models.Q(twin_of__isnull=False), name="task_by_twin"),
        ]


class TaskBody(models.Model):
    task = models.OneToOneField(Task, primary_key=True, on_delete=models.CASCADE, related_name="body")
    spec = models.TextField()  # TaskSpec as JSON


class AttemptStatus(models.TextChoices):
    RUNNING = "running"
    SUSPENDED = "suspended"  # stopped between calls; it goes on from its transcript
    ANSWERED = "answered"
    TRUNCATED = "truncated"
    ERROR = "error"
    CANCELLED = "cancelled"


class CheckStatus(models.TextChoices):
    PASSED = "passed"
    FAILED = "failed"
    UNKNOWN = "unknown"  # the check could not run


class Attempt(models.Model):
    """One cell of the matrix. Its id is its decision's."""

    id = models.BigIntegerField(primary_key=True)
    task = models.ForeignKey(Task, on_delete=models.CASCADE, related_name="attempts")
    model = models.CharField(max_length=300)
    chooser = models.CharField(max_length=12)
    status = models.CharField(max_length=10, choices=AttemptStatus)
    check_status = models.CharField(max_length=8, choices=CheckStatus, db_default="")
    model_judged = models.BooleanField(db_default=False)
    cost = models.BigIntegerField(db_default=0)
    cost_estimated = models.BooleanField(db_default=False)  # some of it is estimated or guessed
    input_tokens = models.BigIntegerField(db_default=0)
    output_tokens = models.BigIntegerField(db_default=0)
    duration_ms = models.IntegerField(db_default=0)
    retries = models.IntegerField(db_default=0)
    tool_failures = models.IntegerField(db_default=0)
    # Long text comes last, so that reading the columns above never pages through it.
    check_detail = models.TextField(db_default="")
    error = models.TextField(db_default="")
    answer = models.TextField(db_default="")
    # The messages after the task's own, as JSON: kept where there were tool calls or reasoning.
    transcript = models.TextField(db_default="")
