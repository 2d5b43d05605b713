"""A likely slip is handed back, and going between the form and YAML keeps the work."""

import re

import pytest
from django.urls import reverse

import scheduling
from poolplanner.inventory.models import Cluster
from poolplanner.scenarios import services
from poolplanner.scenarios.models import Scenario
from scheduling.api.objects import doubtful_unit, read_text
from tests.web.results.pages import text
from tests.web.samples import NODES, POOL, hidden, objects, typed, upload

pytestmark = pytest.mark.django_db

WEB = """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: web
        resources:
          requests: {cpu: 500m, memory: 1Gi}
          limits: {memory: 2Gi}
"""


@pytest.fixture
def scenario():
    return services.create_scenario("Friday", objects(NODES, POOL, WEB))


@pytest.fixture
def form(scenario):
    return reverse("scenarios:part", args=[scenario.id, "workloads", scenario.workloads.get().id])


def send(client, page, to=None, **changes):
    data = typed(page.context["form"], **changes) | hidden(page)
    data["held"] = re.search(r'name="held" value="([^"]*)"', page.text)[1]
    return client.post(to or page.request["PATH_INFO"], data, follow=bool(to))


def resources(scenario):
    return scenario.workloads.get().manifest["spec"]["template"]["spec"]["containers"][0][
        "resources"
    ]


@pytest.mark.parametrize(
    ("paste", "said"),
    [
        (WEB.replace("replicas", "replcas"), r"pasted text:5: .*did you mean replicas\?"),
        (WEB.replace("resources", "Resources"), r"pasted text:13: .*write resources"),
        (WEB + "  nodeSelector: {a: b}\n", r"pasted text:16: .*belongs under spec.template.spec"),
        (WEB.replace("1Gi", "512m"), r"pasted text:14: .*0.512 bytes. Did you mean 512Mi\?"),
        (NODES.replace("allocatable", "alocatable"), r"pasted text:4: .*mean allocatable\?"),
    ],
)
def test_a_paste_with_a_slip_comes_back_whole_until_it_is_accepted(client, paste, said):
    page = client.post("/", {"text": paste})

    assert re.search(said, text(page))
    assert page.context["form"]["text"].value() == paste
    assert not Scenario.objects.exists()
    accepted = {"as_typed": re.search(r'"as_typed" value="(\w+)"', page.text)[1]}
    another = f"{paste}---\n{POOL.replace('members', 'membrs')}"
    assert client.post("/", {"text": another, **accepted}).status_code == 200
    assert client.post("/", {"text": paste, **accepted}).status_code == 302


def test_dumps_later_fields_and_the_api_go_through(client):
    slip = WEB.replace("replicas", "replcas").replace("1Gi", "512m")
    dumped = slip.replace("{name: web}", "{name: web, uid: a-1}")
    for each in (dumped, WEB + "  zebra: 1\n"):
        assert client.post("/", {"text": each}).status_code == 302
        assert client.post("/", {"files": upload("a", each)}).status_code == 302
    assert client.post("/api/v1/scenarios/", slip, "application/yaml").status_code == 201
    assert client.post("/api/v1/scenarios/", {"files": upload("a", slip)}).status_code == 201


def test_a_file_with_a_slip_is_refused_until_it_is_accepted_and_is_not_echoed(client):
    secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {a: hunter2}\n"
    slip = f"{WEB.replace('replicas', 'replcas')}---\n{secret}"
    page = client.post("/", {"files": upload("web.yaml", slip)})

    assert re.search(r"web.yaml:5: .*did you mean replicas\?", text(page))
    assert "hunter2" not in page.text
    assert not Scenario.objects.exists()
    accepted = {"as_typed": re.search(r'"as_typed" value="(\w+)"', page.text)[1]}
    assert client.post("/", {"files": upload("web.yaml", slip), **accepted}).status_code == 302


def test_the_objects_of_a_what_if_are_questioned_too(client, scenario):
    address = reverse("scenarios:changes", args=[scenario.id])
    data = {"action": "apply", "objects": WEB.replace("replicas", "replcas")}
    page = client.post(address, data)

    assert re.search(r"objects:5: .*did you mean replicas\?", text(page))
    accepted = {"as_typed": re.search(r'"as_typed" value="(\w+)"', page.text)[1]}
    assert client.post(address, data | accepted).status_code == 302


def test_a_misspelt_field_of_a_node_gets_a_finding():
    def codes(nodes):
        report = scheduling.simulate(read_text(nodes, "nodes")).to_dict()
        return [each["code"] for each in report["findings"]]

    assert "unknown-field" in codes(NODES.replace("allocatable", "alocatable"))
    assert "unknown-field" not in codes(NODES.replace("status: {", "status: {addresses: [], "))


def test_edited_yaml_is_questioned_about_new_slips_alone(client, scenario, form):
    page = send(client, client.get(f"{form}yaml/"), text=WEB.replace("2Gi", "16"))
    assert "edited YAML:15" in text(page)
    assert resources(scenario)["limits"] == {"memory": "2Gi"}

    services.change_part(scenario.workloads.get(), objects(WEB.replace("1Gi", "16"))[0])
    assert send(client, client.get(f"{form}yaml/")).status_code == 302
    assert send(client, client.get(form), replicas=4).status_code == 302


@pytest.mark.parametrize(
    ("resource", "amount", "meant"),
    [
        ("memory", "16", "16Gi"),
        ("memory", 0.5, "0.5Gi"),
        ("memory", "512", "512Mi"),
        ("ephemeral-storage", "512m", "512Mi"),
        ("cpu", "500M", "500m"),
        *(
            ("memory", fine, None)
            for fine in ("0", "512M", "1Gi", "129e6", "1288490188800m", 2**30)
        ),
        ("cpu", "16", None),
        ("pods", "110", None),
    ],
)
def test_which_units_are_doubtful(resource, amount, meant):
    question = doubtful_unit(resource, amount)
    assert (question and question.rpartition(" ")[2]) == (meant and f"{meant}?")


def test_a_request_above_its_limit_is_questioned(client, scenario, form):
    page = client.get(form)
    assert "raise_limits" not in page.text
    page = send(client, page, memory="4Gi")
    assert "above its limit of 2Gi" in text(page)
    assert 'name="raise_limits"' in page.text

    send(client, page, raise_limits="on")
    assert resources(scenario)["limits"] == {"memory": "4Gi"}


def test_switching_saves_nothing_and_keeps_what_the_form_does_not_show(client, scenario, form):
    as_yaml = send(client, client.get(form), f"{form}yaml/", replicas=7, switch="yaml")
    edited = as_yaml.context["form"]["text"].value().replace("2Gi", "3Gi")
    back = send(client, as_yaml, form, text=edited, switch="form")
    assert scenario.workloads.get().manifest["spec"]["replicas"] == 3

    send(client, back)
    assert scenario.workloads.get().manifest["spec"]["replicas"] == 7
    assert resources(scenario)["limits"] == {"memory": "3Gi"}


def test_text_that_cannot_be_shown_as_a_form_comes_back_with_its_error(client, form):
    page = send(client, client.get(f"{form}yaml/"), form, text="a: [", switch="form")

    assert page.redirect_chain == [(f"{form}yaml/", 307)]
    assert page.context["form"]["text"].value() == "a: ["
    assert page.context["form"].errors


def test_no_cluster_setting_is_required(client, scenario):
    page = client.get(reverse("scenarios:add-part", args=[scenario.id, "settings"]))
    assert not re.search(r"<(select|input|textarea)[^>]* required", page.text)


def test_a_cluster_joins_two_edits_or_names_the_one_that_conflicts(client):
    def save(page, **changes):
        forms = [page.context["form"], page.context["groups"].management_form]
        data = {k: v for each in (*forms, *page.context["groups"]) for k, v in typed(each).items()}
        return client.post(page.request["PATH_INFO"], data | hidden(page) | changes)

    save(client.get("/sketch/"), name="staging")
    page = client.get(reverse("scenarios:cluster", args=[Cluster.objects.get().id]))
    save(page, **{"groups-0-count": 5})
    save(page, name="production")
    assert [(each.name, each.node_count) for each in Cluster.objects.all()] == [("production", 5)]

    refused = save(page, **{"groups-0-count": 9})
    assert "The other edit: Changed the node groups of staging" in text(refused)
    assert "Renamed" not in text(refused)
    assert "The other edit: Renamed its cluster to production" in text(save(page, name="test"))


def test_prices_lead_back_to_size(client, scenario):
    address = f"/scenarios/{scenario.id}/prices/?pool=payments&margin=10&size=1"
    answer = client.post(address, {"prices": "m6i.xlarge, 0.2"})
    assert answer["Location"].endswith("/plan/size/?pool=payments&margin=10")
