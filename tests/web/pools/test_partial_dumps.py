from pytest_django.asserts import assertContains, assertNotContains

from poolplanner.scenarios.services import create_scenario
from scheduling.reading import sanitize
from tests.builders import daemon_set
from tests.planning.pay_pool import NODES, pool
from tests.planning.test_members import AGENT, with_invalid_agent
from tests.planning.test_partial_dumps import POD

COMMAND = "kubectl get deployments,replicasets -n pay -o json"


def test_pages_name_the_missing_controller_and_promise_no_fix(client, transactional_db):
    url = f"/runs/{create_scenario('prod', sanitize([*NODES, pool(), POD])).latest_run.id}/"
    one = client.get(f"{url}fixes/", {"subject": "ReplicaSet/pay/api-f9b8"})
    together = client.get(f"{url}fixes/together/")

    for page in one, together, client.get(f"{url}findings/", {"code": "input-incomplete"}):
        assertContains(page, COMMAND)
    assertNotContains(one, "shown to work")
    assertNotContains(one, "No change that we tried")
    assertNotContains(together, "at a price")


def test_a_guest_that_is_locked_out_is_not_said_to_be_absent(client, transactional_db):
    run = create_scenario("prod", sanitize([*NODES, pool(), daemon_set("agent")])).latest_run

    assertContains(client.get(f"/runs/{run.id}/pools/?pool=pay"), "No guest can enter the pool.")


def test_a_fix_that_brings_errors_is_not_said_to_work(client, transactional_db):
    def page(**spec):
        run = create_scenario("prod", sanitize(with_invalid_agent(**spec))).latest_run
        return client.get(f"/runs/{run.id}/fixes/", {"subject": AGENT})

    assertContains(page(), "A rerun showed 1 of these to work. The others bring a new problem.")
    assertContains(page(hostNetwork=True), "None of these works")
