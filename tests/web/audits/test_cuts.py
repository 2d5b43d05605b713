"""The page of audits leads to every fault, change and audit."""

from tests.web.audits.days import ANY_TAINT, workload
from tests.web.results.pages import link


def page_of(client, cluster):
    return client.get(f"/clusters/{cluster.cluster.id}/audits/")


def test_every_fault_and_change_of_a_break_is_kept(client, watch):
    cluster, names = watch(), [f"shop/w{n:02}" for n in range(23)]
    strangers = (workload("StatefulSet", n, ["general-1"], tolerations=ANY_TAINT) for n in names)
    cluster.send(more=[obj for each in strangers for obj in each])
    page = page_of(client, cluster)

    assert names[-1] not in page.text
    for noun in ("faults", "changes"):
        assert names[-1] in client.get(link(page, f"and 3 more {noun}")).text


def test_a_sentence_of_an_audit_names_every_node(client, watch):
    cluster = watch()
    cluster.send(nodes=30, untainted=[f"pay-{n}" for n in range(1, 31)])
    page = page_of(client, cluster)
    (more,) = (each for each in cluster.rows()[-1]["faults"] if "7 more" in each["message"])

    faults = client.get(link(page, f"and {cluster.rows()[-1]['leaks'] - 20} more fault"))
    sentence = client.get(link(faults, "and 7 more</a>")).text.split("The same goes for")[1]

    assert sentence.split("</li>")[0].count("pay-") == 10 > more["message"].count("pay-")


def test_earlier_audits_are_a_link_away(client, watch, monkeypatch):
    monkeypatch.setattr("poolplanner.audits.views.SHOWN_AUDITS", 2)
    cluster = watch()
    for days_ago in (2, 1):
        cluster.send(days_ago)
    page = page_of(client, cluster)

    assert "The last 2 audits" in page.text
    assert "The last 3 audits" in client.get(link(page, "Show all 3")).text
