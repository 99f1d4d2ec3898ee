"""Decisions, rewards and feedback; the log that the learner is rebuilt from; and their running totals.

Models are named, not linked, so history outlives the registry. Ids come from the clock.
"""

from django.db import models


class Shortlist(models.Model):
    """The rules' top five. Decisions share them, so the id is a hash of the content."""

    id = models.BigIntegerField(primary_key=True)
    candidates = models.BinaryField()


class Decision(models.Model):
    """Sends a task to a model. The attempt that carries it out has the same id."""

    id = models.BigIntegerField(primary_key=True)
    task_id = models.BigIntegerField(db_index=True)
    model = models.CharField(max_length=300)
    kind = models.CharField(max_length=60)
    chooser = models.CharField(max_length=12)
    rules_model = models.CharField(max_length=300, null=True)  # noqa: DJ001
    shortlist_id = models.BigIntegerField()
    quality = models.FloatField(null=True)  # the chance of a good answer, as believed when deciding
    rationale = models.TextField()
    context = models.BinaryField()


class Reward(models.Model):
    """How a decision's attempt ended. A decision that has none has not run."""

    decision = models.OneToOneField(
        Decision, primary_key=True, on_delete=models.DO_NOTHING, db_constraint=False, related_name="reward"
    )
    finished = models.BigIntegerField()  # seconds since 1970
    entry = models.BigIntegerField(null=True)  # the log entry that told the learner, if one did
    answered = models.BooleanField()
    value = models.FloatField()  # before feedback; the four terms are a part of it
    tools_term = models.FloatField()
    retries_term = models.FloatField()
    cost_term = models.FloatField()
    latency_term = models.FloatField()


class Feedback(models.Model):
    """One origin's verdict on an attempt, or on work done elsewhere."""

    id = models.BigIntegerField(primary_key=True)
    decision = models.ForeignKey(
        Decision,
        null=True,
        on_delete=models.DO_NOTHING,
        db_constraint=False,
        db_index=False,
        related_name="feedback",
    )
    model = models.CharField(max_length=300)
    kind = models.CharField(max_length=60)
    origin = models.CharField(max_length=6)
    correct = models.BooleanField()
    quality = models.SmallIntegerField(null=True)
    day = models.IntegerField()  # when it was given, in days since 1970
    # Of a decision's verdicts one counts: a person's, else a check's, else a model's.
    counts = models.BooleanField()
    # Kept so that undoing it is exact, even after the reward's constants have changed.
    adjustment = models.FloatField()
    entry = models.BigIntegerField(null=True)  # the log entry that told the learner, if one did

    class Meta:
        constraints = [models.UniqueConstraint(fields=["decision", "origin"], name="one_verdict_per_origin")]


class LogEntry(models.Model):
    """Append-only, and in commit order."""

    id = models.BigIntegerField(primary_key=True)
    # Microseconds since 1970. A reader that finds another stamp at its place knows that the database
    # was rolled back or restored under it.
    stamp = models.BigIntegerField()
    decision_id = models.BigIntegerField(null=True)  # null only for a reset or a rating of outside work
    is_reset = models.BooleanField()
    payload = models.BinaryField()

    class Meta:
        indexes = [models.Index(fields=["id"], condition=models.Q(is_reset=True), name="log_resets")]


class Snapshot(models.Model):
    """The learner as it stood after one log entry. Deleting it costs only a slower start."""

    entry = models.BigIntegerField(primary_key=True)
    stamp = models.BigIntegerField()
    state = models.BinaryField()


class Standing(models.Model):
    """Attempts and the verdicts that count, summed by day, model and kind."""

    day = models.IntegerField()  # since 1970, UTC
    model = models.CharField(max_length=300)
    kind = models.CharField(max_length=60)

    attempts = models.BigIntegerField(db_default=0)
    errors = models.BigIntegerField(db_default=0)
    cost = models.BigIntegerField(db_default=0)  # nanodollars
    answer_seconds = models.FloatField(db_default=0.0)

    trials = models.BigIntegerField(db_default=0)
    successes = models.BigIntegerField(db_default=0)
    model_judged = models.BigIntegerField(db_default=0)
    graded = models.BigIntegerField(db_default=0)  # trials with a 1-5 quality
    grade_total = models.BigIntegerField(db_default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["day", "model", "kind"], name="standing_cell")]


class RewardTotal(models.Model):
    """Rewards and their terms, summed by the minute in which the attempts ended."""

    minute = models.IntegerField(primary_key=True)
    attempts = models.BigIntegerField(db_default=0)
    errors = models.BigIntegerField(db_default=0)
    tools_term = models.FloatField(db_default=0.0)
    retries_term = models.FloatField(db_default=0.0)
    cost_term = models.FloatField(db_default=0.0)
    latency_term = models.FloatField(db_default=0.0)
    feedback_term = models.FloatField(db_default=0.0)
