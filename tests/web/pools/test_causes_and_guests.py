import pytest

from poolplanner.scenarios.services import create_scenario
from scheduling.reading import sanitize
from tests.builders import deployment
from tests.planning.pay_pool import NODES, pool
from tests.web.pools.conftest import PAYMENTS
from tests.web.results.pages import text


@pytest.mark.parametrize(
    ("guests", "said"),
    [
        (None, "any DaemonSet."),
        ("[]", "no guests"),
        (
            "[{namespace: ops, labels: {a: b}}, {kind: Job, name: x}]",
            "any workload in ops labelled a=b, any Job named x.",
        ),
    ],
)
def test_a_pools_page_gives_its_guest_rule(client, imported, guests, said):
    run = imported(PAYMENTS + f"  guests: {guests}\n" * bool(guests))

    page = client.get(f"/runs/{run.id}/pools/?pool=payments")

    assert f"It admits {said}" in text(page)


def test_a_card_names_each_cause_once_however_many_workloads_one_has(client, transactional_db):
    strangers = [deployment(f"a{n}", tolerations=[{"operator": "Exists"}]) for n in range(12)]
    member = deployment("web", namespace="pay")
    run = create_scenario("prod", sanitize([*NODES, pool(), *strangers, member])).latest_run

    page = text(client.get(f"/runs/{run.id}/pools/"))

    assert page.count("Strangers can get into a pool") == 1
    assert "Strangers can get into a pool Deployment/default/a0 is a stranger" in page
    assert "Members can get out of their pool Deployment/pay/web is a member" in page


def test_a_member_with_no_toleration_is_named_where_no_size_helps(client, leaky):
    page = text(client.get(f"/runs/{leaky.id}/plan/size/?pool=payments"))

    assert "not tolerate the pool's taints, and sizing adds no toleration" in page
