"""Each chunk of pods becomes a block, which further results can share."""

import secrets
import zlib
from typing import Any

from django.db import migrations, models


def make_blocks(apps: Any, schema_editor: Any) -> None:
    chunks, pods, blocks, listings = (
        apps.get_model("results", name).objects
        for name in ("Chunk", "PodRow", "PodBlock", "Listing")
    )
    for result in list(apps.get_model("results", "Result").objects.values_list("id", flat=True)):
        own = chunks.filter(result=result, key="pods")
        end = 2**31 - 1
        for chunk in own.filter(first_pod__isnull=False).order_by("-first_pod"):
            first, text = chunk.first_pod, zlib.decompress(chunk.data).removeprefix(b",")
            block = blocks.create(id=secrets.randbits(63), data=zlib.compress(text, 1))
            listings.create(result_id=result, position=first, block=block)
            rows = pods.filter(result=result, position__gte=first, position__lt=end)
            rows.update(block=block, index=models.F("position") - first)
            end = first
        if opening := own.order_by("position").first():
            own.exclude(id=opening.id).delete()
            own.update(data=zlib.compress(zlib.decompress(opening.data) + b"]", 1))
    # PostgreSQL alters no table whose deferred checks are still to come.
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.connection.check_constraints()


def _block(*, null: bool) -> "models.ForeignKey[Any, Any]":
    return models.ForeignKey(
        "results.podblock", models.CASCADE, related_name="+", db_index=False, null=null
    )


def _index(*, null: bool) -> "models.PositiveSmallIntegerField[Any, Any]":
    return models.PositiveSmallIntegerField(help_text="In its block.", null=null)


class Migration(migrations.Migration):
    dependencies = [("results", "0001_initial")]

    operations = [
        migrations.CreateModel(
            "PodBlock",
            [
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("data", models.BinaryField(help_text="Their entries, with commas between them.")),
            ],
        ),
        migrations.CreateModel(
            "Listing",
            [
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField()),
                (
                    "block",
                    models.ForeignKey(
                        "results.podblock", models.DO_NOTHING, related_name="listings"
                    ),
                ),
                (
                    "result",
                    models.ForeignKey(
                        "results.result", models.CASCADE, related_name="+", db_index=False
                    ),
                ),
            ],
            {"ordering": ["position"], "abstract": False},
        ),
        migrations.AddConstraint(
            "listing",
            models.UniqueConstraint(fields=("result", "position"), name="listing_position"),
        ),
        migrations.AddField("podrow", "block", _block(null=True)),
        migrations.AddField("podrow", "index", _index(null=True)),
        # Only a database with no pods can go back.
        migrations.RunPython(make_blocks, migrations.RunPython.noop),
        migrations.AlterModelOptions("podrow", {}),
        migrations.RemoveIndex("podrow", "podrow_node"),
        migrations.RemoveConstraint("podrow", "podrow_position"),
        migrations.RemoveField("podrow", "result"),
        migrations.RemoveField("podrow", "position"),
        migrations.RemoveField("podrow", "colour"),
        migrations.RemoveField("chunk", "first_pod"),
        migrations.AlterField("podrow", "block", _block(null=False)),
        migrations.AlterField("podrow", "index", _index(null=False)),
        migrations.AddConstraint(
            "podrow", models.UniqueConstraint(fields=("block", "index"), name="podrow_index")
        ),
        migrations.AddIndex(
            "podrow", models.Index(fields=["block", "node"], name="podrow_block_node")
        ),
        migrations.AddIndex(
            "podrow",
            models.Index(
                fields=["block"], condition=models.Q(setback__isnull=False), name="podrow_unplaced"
            ),
        ),
    ]
