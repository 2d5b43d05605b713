import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0003_receipts"),
        ("inventory", "0005_unique_subjects"),
        ("scenarios", "0008_copied_run"),
    ]

    operations = [
        migrations.AddField(
            model_name="edit",
            name="is_version",
            field=models.BooleanField(default=False, help_text="The rows that it left are kept."),
        ),
        migrations.CreateModel(
            name="KeptRow",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=64)),
                ("content", models.BinaryField()),
                ("since", models.PositiveBigIntegerField(help_text="The id of an edit.")),
                (
                    "until",
                    models.PositiveBigIntegerField(help_text="Null while it stands.", null=True),
                ),
                (
                    "scenario",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="kept_rows",
                        to="scenarios.scenario",
                    ),
                ),
                (
                    "snapshot",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="kept_rows",
                        to="inventory.snapshot",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SavedForm",
            fields=[
                (
                    "receipt",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="accounts.receipt",
                    ),
                ),
                ("content", models.BinaryField()),
                (
                    "scenario",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="scenarios.scenario",
                    ),
                ),
            ],
        ),
    ]
