import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
    ]

    operations = [
        migrations.CreateModel(
            name='Clock',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('tick', models.BigIntegerField(default=0)),
                ('config_revision', models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name='Decision',
            fields=[
                ('id', models.BigIntegerField(primary_key=True, serialize=False)),
                ('task_id', models.BigIntegerField(db_index=True)),
                ('model', models.CharField(max_length=300)),
                ('kind', models.CharField(max_length=60)),
                ('chooser', models.CharField(max_length=12)),
                ('rules_model', models.CharField(max_length=300, null=True)),
                ('shortlist_id', models.BigIntegerField()),
                ('quality', models.FloatField(null=True)),
                ('rationale', models.TextField()),
                ('context', models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name='Notice',
            fields=[
                ('key', models.CharField(max_length=300, primary_key=True, serialize=False)),
                ('text', models.TextField()),
                ('link', models.CharField(blank=True, max_length=300)),
                ('raised_at', models.DateTimeField(auto_now=True)),
            ],
        ),
        migrations.CreateModel(
            name='Preference',
            fields=[
                ('name', models.CharField(max_length=60, primary_key=True, serialize=False)),
                ('value', models.JSONField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name='Provider',
            fields=[
                ('key', models.CharField(max_length=60, primary_key=True, serialize=False)),
                ('layers', models.JSONField(default=dict)),
                ('paused', models.TextField(blank=True)),
                ('paused_key', models.CharField(blank=True, max_length=8)),
            ],
        ),
        migrations.CreateModel(
            name='RewardTotal',
            fields=[
                ('minute', models.IntegerField(primary_key=True, serialize=False)),
                ('attempts', models.BigIntegerField(db_default=0)),
                ('errors', models.BigIntegerField(db_default=0)),
                ('tools_term', models.FloatField(db_default=0.0)),
                ('retries_term', models.FloatField(db_default=0.0)),
                ('cost_term', models.FloatField(db_default=0.0)),
                ('latency_term', models.FloatField(db_default=0.0)),
                ('feedback_term', models.FloatField(db_default=0.0)),
            ],
        ),
        migrations.CreateModel(
            name='SealedKey',
            fields=[
                ('provider', models.CharField(max_length=60, primary_key=True, serialize=False)),
                ('token', models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name='Seed',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('digest', models.CharField(max_length=64)),
            ],
        ),
        migrations.CreateModel(
            name='Shortlist',
            fields=[
                ('id', models.BigIntegerField(primary_key=True, serialize=False)),
                ('candidates', models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name='Snapshot',
            fields=[
                ('entry', models.BigIntegerField(primary_key=True, serialize=False)),
                ('stamp', models.BigIntegerField()),
                ('state', models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name='Reward',
            fields=[
                ('decision', models.OneToOneField(db_constraint=False, on_delete=django.db.models.deletion.DO_NOTHING, primary_key=True, related_name='reward', serialize=False, to='router.decision')),
                ('finished', models.BigIntegerField()),
                ('entry', models.BigIntegerField(null=True)),
                ('answered', models.BooleanField()),
                ('value', models.FloatField()),
                ('tools_term', models.FloatField()),
                ('retries_term', models.FloatField()),
                ('cost_term', models.FloatField()),
                ('latency_term', models.FloatField()),
            ],
        ),
        migrations.CreateModel(
            name='KeyGrant',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('variable', models.CharField(max_length=100)),
                ('origin', models.CharField(max_length=300)),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('variable', 'origin'), name='one_grant')],
            },
        ),
        migrations.CreateModel(
            name='LogEntry',
            fields=[
                ('id', models.BigIntegerField(primary_key=True, serialize=False)),
                ('stamp', models.BigIntegerField()),
                ('decision_id', models.BigIntegerField(null=True)),
                ('is_reset', models.BooleanField()),
                ('payload', models.BinaryField()),
            ],
            options={
                'indexes': [models.Index(condition=models.Q(('is_reset', True)), fields=['id'], name='log_resets')],
            },
        ),
        migrations.CreateModel(
            name='PriceRow',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('provider', models.CharField(blank=True, max_length=60)),
                ('model', models.CharField(blank=True, max_length=200)),
                ('tier', models.CharField(blank=True, max_length=6)),
                ('price', models.JSONField()),
                ('source', models.CharField(max_length=12)),
                ('recorded_at', models.DateTimeField()),
                ('retired_at', models.DateTimeField(null=True)),
            ],
            options={
                'indexes': [models.Index(fields=['provider', 'model', 'tier'], name='price_scope')],
            },
        ),
        migrations.CreateModel(
            name='ProviderModel',
            fields=[
                ('name', models.CharField(max_length=261, primary_key=True, serialize=False)),
                ('layers', models.JSONField(default=dict)),
                ('provider', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='models', to='router.provider')),
            ],
        ),
        migrations.CreateModel(
            name='Standing',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('day', models.IntegerField()),
                ('model', models.CharField(max_length=300)),
                ('kind', models.CharField(max_length=60)),
                ('attempts', models.BigIntegerField(db_default=0)),
                ('errors', models.BigIntegerField(db_default=0)),
                ('cost', models.BigIntegerField(db_default=0)),
                ('answer_seconds', models.FloatField(db_default=0.0)),
                ('trials', models.BigIntegerField(db_default=0)),
                ('successes', models.BigIntegerField(db_default=0)),
                ('model_judged', models.BigIntegerField(db_default=0)),
                ('graded', models.BigIntegerField(db_default=0)),
                ('grade_total', models.BigIntegerField(db_default=0)),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('day', 'model', 'kind'), name='standing_cell')],
            },
        ),
        migrations.CreateModel(
            name='Feedback',
            fields=[
                ('id', models.BigIntegerField(primary_key=True, serialize=False)),
                ('model', models.CharField(max_length=300)),
                ('kind', models.CharField(max_length=60)),
                ('origin', models.CharField(max_length=6)),
                ('correct', models.BooleanField()),
                ('quality', models.SmallIntegerField(null=True)),
                ('day', models.IntegerField()),
                ('counts', models.BooleanField()),
                ('adjustment', models.FloatField()),
                ('entry', models.BigIntegerField(null=True)),
                ('decision', models.ForeignKey(db_constraint=False, db_index=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='feedback', to='router.decision')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('decision', 'origin'), name='one_verdict_per_origin')],
            },
        ),
    ]
