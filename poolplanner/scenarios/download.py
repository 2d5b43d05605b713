"""A scenario as one YAML file, which gives the same report on the command line."""

from collections.abc import Iterator
from itertools import islice

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from poolplanner.scenarios.assembly import assemble
from poolplanner.scenarios.models import Run, RunInput, Scenario
from scheduling.api.objects import Manifest, to_yaml

_OBJECTS_PER_CHUNK = 200


def yaml_response(source: Scenario | Run) -> StreamingHttpResponse:
    """Of a run, what it was given."""
    if isinstance(source, Run):
        scenario, when = source.scenario, f"-{source.created_at:%Y-%m-%d-%H%M%S}"
        objects = RunInput.objects.get(run=source).stream()
    else:
        scenario, when, objects = source, "", assemble(source).stream()
    filename = f"{slugify(scenario.name.replace('.', '-'))[:80] or 'scenario'}{when}.yaml"
    scenario.refresh_from_db()  # raises if it was deleted meanwhile, when only a part was read
    return StreamingHttpResponse(
        _chunks(objects),
        content_type="application/yaml",
        headers={"Content-Disposition": content_disposition_header(True, filename)},
    )


def _chunks(objects: Iterator[Manifest]) -> Iterator[str]:
    yield to_yaml(islice(objects, _OBJECTS_PER_CHUNK))
    while chunk := list(islice(objects, _OBJECTS_PER_CHUNK)):
        yield "---\n" + to_yaml(chunk)
