"""An answer changes only what it changes of a pool, and what a later file overrides is said."""

import json
import random

import pytest
import yaml
from click.testing import CliRunner

from poolplanner.cli import main
from scheduling import InputError, audit, find_fixes, fix_together, optimize, size
from scheduling.manifests.pool_patches import overridden, with_pool_patches, with_whole_pools
from scheduling.reading import read_text, sanitize
from scheduling.simulation import Simulation
from tests.builders import daemon_set, node, own, run, running
from tests.planning.launchable import CLASS, node_pool, rule
from tests.planning.pay_pool import NODES, PINNED, TAINT, api, member, pool

CLUSTER = [node("general", zone="a"), daemon_set("logs", namespace="pay"), api(2)]
BANK = {"name": "api", "namespace": "bank"}


def sized(count, **spec):
    return pool(nodeGroups=[{"name": "pay", "instanceType": "m5.xlarge", "count": count}], **spec)


def patch(name="edit", **spec):
    return own("Patch", name, target="NodePool/pay", **spec)


def counted(count, name="edit"):
    return patch(name, set={"spec": {"nodeGroups": [{"name": "pay", "count": count}]}})


def nodes(*objects):
    return sum(each["group"] == "pay" for each in run(*objects)["nodes"])


def warnings(*objects):
    return list(overridden(sanitize(objects)))


@pytest.mark.parametrize("order", [1, -1])
def test_fixes_leave_the_count_and_further_members_to_the_pool(order):
    fixes = fix_together([*CLUSTER, sized(2)])["objects"]
    edited = sized(3, members=[{"namespace": "pay"}, {"namespace": "bank"}])
    objects = [*CLUSTER, *[edited, *fixes][::order], api(1) | {"metadata": BANK}]

    assert "NodePool/pay" in [each["spec"]["target"] for each in fixes]
    (verdict,) = run(*objects)["isolation"]["pools"]
    assert sorted(verdict["members"]) == ["Deployment/bank/api", "Deployment/pay/api"]
    assert (nodes(*objects), warnings(*objects)) == (3, [])


@pytest.mark.parametrize(
    "ask", [lambda objects: size(objects, "pay"), lambda objects: optimize(objects, seconds=20)]
)
def test_an_answer_is_quiet_over_its_own_input_and_keeps_a_later_taint(ask):
    objects = [api(2), sized(5)]
    edits = ask(objects)["objects"]

    assert 0 < nodes(*objects, *edits) < 5
    assert warnings(*objects, *edits) == []
    later = [api(2), sized(5, taints=[TAINT, "new=yes:PreferNoSchedule"]), *edits]
    assert (len(run(*later)["nodes"][0]["taints"]), warnings(*later)) == (2, [])
    (said,) = warnings(api(2), sized(7), *edits)
    assert "nodeGroups[pay].count" in said
    assert "but 7" in said


def test_a_fix_of_karpenters_node_pool_warns_only_once_that_has_changed():
    def general(*more):
        return node_pool("general", [rule("pool", "In", "web", "pay"), *more])

    (problem,) = find_fixes([CLASS, pool(), general()], code="pool-broken-fence")
    edits, changed = problem["fixes"][0]["objects"], general(rule("tier", "In", "new"))
    dumped = changed | {"metadata": {"name": "general", "uid": "1"}}

    assert warnings(general(), *edits) == warnings(dumped, general()) == []
    (said,) = warnings(changed, *edits)
    assert 'requirements lacks {"key":"tier"' in said


def test_the_later_one_stands():
    assert nodes(sized(1), counted(2)) == nodes(counted(2), sized(1)) == 2
    assert nodes(sized(1), counted(2), sized(3)) == nodes(counted(2), sized(1), sized(3)) == 3
    assert nodes(sized(1), counted(2), counted(4, "other")) == 4
    assert nodes(sized(1), counted(2), patch(set={"spec": {"margin": 5}})) == 1


def test_a_fork_gives_what_a_full_run_gives():
    for first, then in ([sized(1)], [counted(2)]), ([counted(2)], [sized(1)]):
        forked = Simulation([*CLUSTER, *first]).then(then).report().to_dict()
        assert forked == run(*CLUSTER, *first, *then)


def test_the_audit_judges_the_pool_as_it_is_patched():
    owner = member(**PINNED) | {"status": {}}
    pods = [running("a", "fenced", namespace="pay", **PINNED)]
    pods += [running("b", "fenced", namespace="bank", **PINNED)]
    live = [*NODES, owner, *pods, pool()]
    welcome = patch(set={"spec": {"members": [{"namespace": "bank"}]}})

    assert [audit(live)["passed"], audit([*live, welcome])["passed"]] == [False, True]


def test_a_patch_without_its_pool_is_reported():
    assert "NodePool/pay, which the input lacks" in str(run(*CLUSTER, counted(2))["findings"])


def test_a_fault_in_a_patch_names_its_file():
    def read(edit):
        return sanitize([sized(1)]) + read_text(yaml.safe_dump(edit), "edit.yaml")

    with pytest.raises(InputError, match=r"edit\.yaml:\d+"):
        Simulation(read(counted("many")))
    findings = Simulation(read(patch(set={"spec": {"margn": 1}}))).report().to_dict()["findings"]
    assert "edit.yaml" in str([each for each in findings if each["code"] == "unknown-field"])


def any_pool(draw):
    def some(*entries):
        return [entry for entry in entries if draw.random() < 0.6]

    def group(name):
        fields = some(
            ("count", draw.randrange(3)),
            ("zones", some("a", "b")),
            ("autoscale", {"min": draw.randrange(2), "max": draw.randrange(3, 5)}),
            ("labels", dict(some(("x", draw.choice("12")), ("y", "1")))),
        )
        return {"name": name, **dict(fields)}

    spec = some(
        ("taints", some("a:NoSchedule", {"key": "b", "effect": "NoExecute"})),
        ("guests", some({"namespace": "a"}, {"namespace": "a", "kind": "Job"})),
        ("existingNodes", dict(some(("names", some("m", "n"))))),
        ("nodeGroups", list(map(group, draw.sample("pqr", draw.randrange(4))))),
        ("margin", draw.randrange(3)),
    )
    return own("NodePool", "pay", labels={"pool": "pay"}, **dict(spec))


def test_a_patch_makes_any_pool_into_any_other_without_a_warning():
    def sorted_sets(spec):
        sets = {key: sorted(map(str, spec[key])) for key in ("taints", "guests") if key in spec}
        if "names" in spec.get("existingNodes", {}):
            sets["existingNodes"] = sorted(spec["existingNodes"]["names"])
        return spec | sets

    draw = random.Random(1)
    for _ in range(500):
        old, new = any_pool(draw), any_pool(draw)
        laid = sanitize([old, *with_pool_patches([old], [new])])

        assert sorted_sets(with_whole_pools(laid)[-1]["spec"]) == sorted_sets(new["spec"])
        assert list(overridden(laid)) == []


@pytest.mark.parametrize(
    "words",
    [
        *(["simulate"], ["plan"], ["steps"], ["fixes"], ["check"], ["audit"]),
        ["size", "--pool", "pay", "--format", "json"],
        ["export", "--pool", "pay", "--as", "eksctl"],
    ],
)
def test_every_command_says_what_a_later_pool_overrides(words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = yaml.safe_dump(sized(3))
    (tmp_path / "sized.yaml").write_text(text)
    (tmp_path / "later.json").write_text(json.dumps([sized(2)]))
    (tmp_path / "cluster.json").write_text(json.dumps(CLUSTER))

    def told(*files):
        return CliRunner().invoke(main, [*words, "cluster.json", *files]).stderr

    line = 1 + text.splitlines().index("  - count: 3")
    assert told("sized.yaml", "later.json").splitlines()[:2] == [
        "Warning: later.json:1 gives the pool pay again, and overrides what came before it:",
        f"  nodeGroups[pay].count is 2, but 3 in sized.yaml:{line}",
    ]
    assert "Warning" not in told("sized.yaml", "sized.yaml")
