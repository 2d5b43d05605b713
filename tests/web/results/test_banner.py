"""What a run's pages say of its input."""

from poolplanner.scenarios.services import create_scenario
from scheduling.reading import sanitize
from tests.builders import deployment
from tests.planning.pay_pool import NODES, pool
from tests.planning.test_partial_dumps import POD
from tests.web.results.pages import link, text


def url_of(*objects):
    return create_scenario("prod", sanitize(objects)).latest_run.get_absolute_url()


def test_all_that_the_input_lacks_is_said_once_in_one_notice(client, transactional_db):
    page = client.get(f"{url_of(*NODES, pool(), POD)}plan/size/?pool=pay")

    assert page.text.count('class="notice warning"') == 1
    assert text(page).count("The dump has no DaemonSets") == 1
    assert "The input lacks ReplicaSet" in text(client.get(link(page, "See what is missing")))


def test_a_dump_with_no_date_can_be_replaced(client, transactional_db):
    page = client.get(url_of(*NODES, deployment("web")))

    assert "Snapshot Undated" in text(page)
    assert client.get(link(page, "Take a new one")).status_code == 200
