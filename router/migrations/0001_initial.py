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
                ('model', models.CharField(max_length=300)),
                ('kind', models.CharField(max_length=60)),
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
    ]
