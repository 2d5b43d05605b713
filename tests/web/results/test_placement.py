import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from scheduling.api.reports import percent
from tests.web.results.pages import cards, cell_count, link, text, tiles
from tests.web.results.reports import node, pod, report, saved

pytestmark = pytest.mark.django_db


@pytest.fixture
def url():
    nodes = [
        node("alpha"),
        node("beta", zone="zone-b", labels={"disk": "ssd"}),
        node("gamma", "gpu", zone=None, new=True),
    ]
    pods = [
        pod("web-1", "alpha"),
        pod("db-0", "alpha", "StatefulSet/data/db", namespace="data", requests={"cpu": 4000}),
        pod("web-2", "gamma", stranger=True),
        pod("urgent", "beta", None, victims=["shop/web-3"]),
        pod("web-3", "beta", status="evicted"),
    ]
    return saved(report(nodes, pods)).get_absolute_url()


def test_tiles_show_size_workload_and_marks(client, url):
    shown = tiles(client.get(url))

    assert set(shown) == {"web-1", "web-2", "db-0", "urgent"}
    assert shown["web-1"][0] == shown["web-2"][0] != shown["db-0"][0]
    assert (shown["web-1"][1:], shown["db-0"][1:]) == (["w7"], ["w20"])
    assert "stranger" in shown["web-2"]
    assert "displacer" in shown["urgent"]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", ["alpha", "beta", "gamma"]),
        ("q=WEB", ["alpha", "gamma"]),
        ("q=shop/web-2", ["gamma"]),
        ("q=bet", ["beta"]),
        ("q=disk%3Dssd", ["beta"]),
        ("q=%25", []),
        ("q=%00&setback=x&page=-1", []),
        ("q=alpha&show=strangers", []),
        ("pool=gpu", ["gamma"]),
        ("namespace=data", ["alpha"]),
        ("workload=Pod/shop/urgent", ["beta"]),
        ("show=strangers", ["gamma"]),
        ("show=displacers", ["beta"]),
        ("show=new-nodes", ["gamma"]),
    ],
)
def test_filters_in_the_url_choose_nodes(client, url, query, expected):
    response = client.get(f"{url}?{query}")

    assert response.status_code == 200
    assert cards(response) == expected


def test_other_pods_on_a_matching_node_are_dimmed(client, url):
    shown = tiles(client.get(url, {"q": "db"}))

    assert "dim" in shown["web-1"]
    assert "dim" not in shown["db-0"]


def test_a_search_leads_to_pods_that_are_on_no_node(client, url):
    response = client.get(url, {"q": "web-3"})

    assert "1 matching pod is on no node" in text(response)
    assert "web-3 shop Deployment web Evicted" in text(client.get(link(response, "List the pods")))


@pytest.mark.parametrize(
    ("by", "headings"),
    [
        ("", ["general", "gpu"]),
        ("zone", ["zone-a", "zone-b", "No zone"]),
        ("label:disk", ["ssd", "No such label"]),
    ],
)
def test_nodes_are_grouped(client, url, by, headings):
    page = client.get(url, {"by": by}).text

    assert re.findall(r"<header>\s*<h3>(.*?)</h3>", page) == headings


@pytest.mark.parametrize(
    ("part", "whole", "expected"), [(0, 0, 0), (1, 1000, 1), (999, 1000, 99), (3, 2, 150)]
)
def test_a_percentage_never_rounds_to_empty_or_full(part, whole, expected):
    assert percent(part, whole) == expected


def test_a_pool_shows_a_taint_that_only_some_of_its_nodes_have(client):
    nodes = [node("a", taints=["gpu=true:NoSchedule"]), node("b"), node("c")]

    page = text(client.get(saved(report(nodes, [])).get_absolute_url()))

    assert "gpu=true:NoSchedule on 1 of 3" in page


def test_a_folded_group_unfolds_to_its_last_node(client):
    names = [f"node-{index:02}" for index in range(60)]
    response = client.get(saved(report(list(map(node, names)), [])).get_absolute_url())
    assert (cell_count(response), cards(response)) == (60, [])

    reached = []
    for label in ("Show nodes", "Show more", "Show more"):
        response = client.get(link(response, label), headers={"HX-Request": "true"})
        reached += cards(response)

    assert reached == names
    assert "Show more" not in response.text


def cluster(size, pools):
    names = [f"ip-10-0-{index:06}.eu-central-1.compute.internal" for index in range(size)]
    nodes = [node(name, f"pool-{index % pools}") for index, name in enumerate(names)]
    workload = "Deployment/shop/a-workload-with-quite-a-long-name"
    pods = [
        pod(f"a-workload-with-quite-a-long-name-5d8f7c9b64-{index}", names[index % 48], workload)
        for index in range(48 * 120)
    ]
    return saved(report(nodes, pods)).get_absolute_url()


@pytest.mark.parametrize(("size", "pools"), [(48, 4), (5000, 3), (5000, 500), (12_000, 1)])
def test_pages_stay_light_and_make_no_query_per_row(client, size, pools):
    url = cluster(size, pools)

    for page in ("", "?by=label:pool", "?q=long", "pods/", "nodes/0/", "nodes/?section=%3Dpool-0"):
        with CaptureQueriesContext(connection) as queries:
            response = client.get(url + page)
        assert response.status_code == 200
        assert len(response.content) < 1_000_000, page
        assert len(queries) <= 16, page
        assert not any("results_chunk" in query["sql"] for query in queries)
    assert len(cards(client.get(url, {"q": f"{size - 1:06}"}))) == 1


def test_users_text_stays_text_and_nothing_is_inline(client):
    evil = '"><script>alert(1)</script>'
    nodes = [node(evil, evil, evil, labels={evil: evil}, taints=[evil])]
    nodes += [node(f"{evil}{index}") for index in range(30)]
    pods = [
        pod(evil, evil, evil, namespace=evil),
        pod(evil, None, evil, status="rejected", message=evil),
    ]
    finding = {"code": evil, "severity": "error", "subject": evil, "message": evil}
    url = saved(report(nodes, pods, findings=[finding], headline=evil)).get_absolute_url()

    for page in ("", "pods/", "pods/1/", "nodes/0/", "rejected/", "findings/"):
        html = client.get(url + page, {"q": evil, "by": evil}).text + client.get(url + page).text
        assert "&lt;script&gt;" in html
        assert not re.search(r"<script>|<style| style=| on[a-z]+=", html), page
