"""No list is cut without a link or a fold that leads to the rest."""

import re
from collections import Counter, deque
from html.parser import HTMLParser
from urllib.parse import urljoin, urlsplit

import pytest
from django.http import HttpResponse
from django.urls import resolve

import scheduling
from poolplanner.common.sentences import link_cut_lists
from poolplanner.common.wording import with_code
from poolplanner.jobs.models import CutList
from poolplanner.scenarios import services
from poolplanner.scenarios.changes import save_changes
from scheduling.api.objects import sanitize
from scheduling.api.reports import listing
from scheduling.api.running import whole_lists
from tests.builders import deployment, node
from tests.web.results.crowded import FULL, crowded
from tests.web.results.pages import link, text

CUT = re.compile(r"\b[Aa]nd ([\d,]+) (more|others)\b|… the rest")


class Page(HTMLParser):
    """Its links, and each cut with the link that holds it, or else the elements around it."""

    def __init__(self, html):
        super().__init__()
        self.links, self.cuts, self._open = [], [], {}
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        self._open[tag] = attrs
        self.links += [attrs.get("href")] * (tag == "a") + [attrs.get("hx-get")]

    def handle_endtag(self, tag):
        self._open.pop(tag, None)

    def handle_data(self, data):
        if "script" not in self._open:
            self.cuts += [(found, data, dict(self._open)) for found in CUT.finditer(data)]


def crawl(client, *starts, each=1):
    """A page of each route, with and without parameters."""
    queue, seen, kinds = deque(starts), set(starts), Counter()
    while queue:
        parts = urlsplit(address := queue.popleft())
        kind = resolve(parts.path).route, bool(parts.query)
        kinds[kind] += 1
        if kinds[kind] > each or re.search("^/api/|savings|/steps/\\d|[?&]all=", address):
            continue
        response = client.get(address, follow=True)
        if response.status_code == 200 and response["Content-Type"].startswith("text/html"):
            yield address, (page := Page(response.text))
            found = {urljoin(address, to).partition("#")[0] for to in page.links if to}
            queue += sorted(to for to in found - seen if to.startswith("/"))
            seen |= found


@pytest.fixture
def run(transactional_db):
    return services.create_scenario("crowded", sanitize(crowded())).latest_run


def follow_cuts(client, pages):
    dead_ends, followed = [], set()
    for address, page in pages:
        for cut, said, around in page.cuts:
            if "a" not in around:
                is_fold = "summary" in around and said.strip().startswith(cut[0])
                dead_ends += [(address, said)] * (not is_fold)
                continue
            target = urljoin(address, around["a"]["href"])
            if (key := target.partition("#all-")[2] or target) in followed:
                continue
            followed.add(key)
            whole = client.get(target, follow=True)
            assert whole.status_code == 200, (address, said)
            if "#all-" in target:
                assert f'id="all-{key}"' in whole.text, (address, said)
                assert f'#all-{key}"' not in whole.text, (address, said)
            if "hx-select" in around["a"] and cut[1]:
                added = re.search(rf'id="all-{key}"[^>]*>([^<]*)', whole.text)[1]
                assert len(re.findall(", | and ", added)) >= int(cut[1]), (address, said)
    return dead_ends, followed


def test_every_cut_on_every_page_leads_to_the_rest(client, run):
    save_changes(run.scenario, [{"action": "cordon", "nodes": {"zone": "b"}}])
    later = services.start_run(run.scenario)

    dead_ends, followed = follow_cuts(client, crawl(client, later.get_absolute_url()))

    assert dead_ends == []
    assert len(followed) > 10


def test_a_sentence_reads_as_the_engine_writes_it_whole(client, run):
    with whole_lists():
        (expected,) = scheduling.simulate(crowded()).to_dict()["pending"]
    again = services.start_run(run.scenario)  # from the cluster that the worker has kept

    for each in (run, again):
        page = client.get(f"{each.get_absolute_url()}pending/")
        assert FULL[-1] not in text(page).split("have no room")[0]
        whole = text(client.get(link(page, "and 6 more")))
        assert expected["summary"].lower() in whole.lower()


def test_the_report_keeps_its_sentences_and_the_names_go_with_their_run(client, run):
    report = client.get(f"/api/v1{run.get_absolute_url()}report/").getvalue().decode()
    assert "full-07 and 6 more, have no room" in report
    assert CutList.objects.exists()

    services.delete_scenario(run.scenario)

    assert not CutList.objects.exists()


def test_a_run_that_kept_no_names_still_opens(client, run):
    CutList.objects.all().delete()

    assert "full-07 and 6 more" in text(client.get(f"{run.get_absolute_url()}pending/"))


def shown(request, sentence):
    view = link_cut_lists(lambda _: HttpResponse(f"<p>{with_code(sentence())}</p>"))
    return view(request)


def test_a_name_in_the_rest_stays_text(rf):
    def sentence():
        return f"Mind {listing(['`a`', 'b&', 'c', '<i>d</i>', 'e'])}."

    whole = shown(rf.get(link(shown(rf.get("/"), sentence), "and 2 more")), sentence)

    assert text(whole) == "Mind a, b&, c, <i>d</i> and e."


def test_of_two_lists_that_are_written_alike_neither_is_passed_off_as_the_other(rf):
    page = shown(rf.post("/"), lambda: f"{listing('abcd')}. {listing('abcz')}.")

    assert text(page).count("a, b, c and 1 more (either d; or z).") == 2


def test_a_menu_leads_to_every_namespace_and_label(client, transactional_db):
    labels = {f"key-{n:03}": "x" for n in range(305)}
    workloads = [deployment("web", namespace=f"team-{n:03}") for n in range(302)]
    objects = sanitize([node("a", labels=labels, extra={"pods": "500"}), *workloads])
    page = client.get(services.create_scenario("many", objects).latest_run.get_absolute_url())

    assert '<option value="team-301"' not in page.text
    assert '<option value="team-301"' in client.get(link(page, "and 2 more namespaces")).text
    assert client.get(link(page, "and 6 more labels")).text.count('value="label:key-') == 305


def test_history_leads_to_every_line(client, transactional_db):
    scenario = services.create_scenario("long", sanitize([node("a")]))
    save_changes(scenario, [{"action": "wait", "duration": f"{n + 1}s"} for n in range(250)])
    page = client.get(f"{scenario.get_absolute_url()}history/")

    assert "duration: 250s" not in page.text
    assert "duration: 250s" in client.get(link(page, "and 100 more lines")).text
