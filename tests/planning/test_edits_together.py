"""Edits that meet on one workload, and a fix's patch in the hands of the real Kustomize."""

import itertools
import shlex

import pytest
import yaml

from scheduling import export_pool, find_fixes, plan, simulate, steps
from scheduling.manifests.patches import patch_between, patched
from scheduling.planning.export.order import workload_changes
from scheduling.planning.fixes import specs
from scheduling.planning.plan.ownership import pod_spec, with_pod_spec
from tests.builders import deployment
from tests.planning.pay_pool import NODES, PASS, member
from tests.planning.pay_pool import pool as pay_pool
from tests.planning.planned_clusters import GROUP, TAINT, dump, group, pinning, pool
from tests.programs import run_program

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def requiring(*terms):
    rules = [[{"key": key, "operator": "Exists"} for key in term] for term in terms]
    required = {"nodeSelectorTerms": [{"matchExpressions": each} for each in rules]}
    return deployment(
        "web", 1, **{"affinity": {"nodeAffinity": {REQUIRED: required}}} if terms else {}
    )


def changed(workload, change):
    return with_pod_spec(workload, change(pod_spec(workload)))


def rules_of(workload):
    terms = pod_spec(workload)["affinity"]["nodeAffinity"][REQUIRED]["nodeSelectorTerms"]
    return [sorted(map(str, term["matchExpressions"])) for term in terms]


@pytest.mark.parametrize("terms", [(), ("a",), ("a", "bc")])
def test_separately_found_edits_to_a_node_affinity_all_hold(terms):
    workload = requiring(*terms)
    changes = [specs.avoiding("pool", "pay"), specs.avoiding("pool", "ml")]
    changes += [specs.keeping_terms([1])] * (len(terms) > 1)
    patches = [patch_between(workload, changed(workload, change)) for change in changes]
    wanted = workload
    for change in changes:
        wanted = changed(wanted, change)

    for order in itertools.permutations(patches):
        found = workload
        for each in order * 2:
            found = patched(found, each)
        assert rules_of(found) == rules_of(wanted)


def test_a_patch_between_any_two_affinities_gives_the_second():
    shapes = [(), ("a",), ("ab",), ("ba",), ("a", "b"), ("a", "ab"), ("ac", "bc"), ("b", "a")]
    for old, new in itertools.permutations((requiring(*each) for each in shapes), 2):
        assert patched(old, patch_between(old, new)) == new


def runbook_commands(objects, name):
    return [command for step in steps(objects, name)["steps"] for command in step["commands"]]


def fix_commands(objects, name):
    problems = find_fixes(objects, "Deployment/pay/api", "pool-locked-out")
    return next(each for each in problems if each["pool"] == name)["fixes"][0]["commands"]


@pytest.mark.parametrize("commands_for", [runbook_commands, fix_commands])
def test_the_commands_of_two_pools_leave_a_workload_with_both_tolerations(tmp_path, commands_for):
    """Both are written from one dump. Kustomize makes each JSON patch, or its fallback."""
    members = [{"namespace": "pay"}]
    pools = [pool(n, existingNodes={"labels": {GROUP: n}}, members=members) for n in ("one", "two")]
    objects = [*dump(group("one", 2), group("two", 2)), *pools]
    base = tmp_path / "base.yaml"
    base.write_text(yaml.safe_dump(deployment("api", 3, namespace="pay")))

    def made(command):
        entry = {"patch": shlex.split(command)[-1], "target": {"name": "api"}}
        listed = {"resources": [base.name], "patches": [entry]}
        (tmp_path / "kustomization.yaml").write_text(yaml.safe_dump(listed))
        done = run_program("kustomize", "build", tmp_path, check=False)
        return done.returncode == 0 and base.write_text(done.stdout)

    for name in ("one", "two"):
        commands = commands_for(objects, name)
        (command,) = (c for c in commands if "patch deployment/api" in c and "tolerations" in c)
        assert any(map(made, command.split("||")))

    tolerations = pod_spec(yaml.safe_load(base.read_text()))["tolerations"]
    assert sorted(each["value"] for each in tolerations) == ["one", "two"]


def leaking():
    return [*dump(), pool(existingNodes={"names": ["general-3"]})]


def fix_patch():
    found = (f for p in find_fixes(leaking()) if p["subject"].endswith("/api") for f in p["fixes"])
    return next(fix["patch_file"] for fix in found if "nodeSelector" in fix["patch_file"])


def export_patch():
    return workload_changes([*leaking(), pinning()], "pay")["patches"]


@pytest.mark.parametrize("made", [fix_patch, export_patch])
@pytest.mark.parametrize(("own", "overlay"), [(None, None), ("pay", None), (None, "pay")])
def test_kustomize_builds_a_patch_as_its_comment_says(tmp_path, made, own, overlay):
    text, base = made(), deployment("api", 3)
    base["metadata"] = {"name": "api"} | ({"namespace": own} if own else {})
    bases = [base, *[deployment("api", 1, namespace="other")] * (not overlay)]
    entry = yaml.safe_load("\n".join(x[4:] for x in text.splitlines() if x.startswith("#   ")))
    more = {"resources": ["base.yaml"]} | ({"namespace": overlay} if overlay else {})
    (tmp_path / "base.yaml").write_text(yaml.safe_dump_all(bases))
    (tmp_path / entry["patches"][0]["path"]).write_text(text)
    (tmp_path / "kustomization.yaml").write_text(yaml.safe_dump(entry | more))

    built = yaml.safe_load_all(run_program("kustomize", "build", tmp_path).stdout)

    selectors = {o["metadata"].get("namespace"): pod_spec(o).get("nodeSelector") for o in built}
    assert selectors.pop(own or overlay) == {"pool": "pay"}
    assert not any(selectors.values())


def with_kubectl(tmp_path, text, live):
    """The patch file, applied to `live` by the command that it gives."""
    said = " ".join(line[2:] for line in text.splitlines() if line.startswith("# "))
    options = shlex.split(said.partition("For kubectl:")[2])[5:]
    (tmp_path / "patch-1.yaml").write_text(text)
    (tmp_path / "live.yaml").write_text(yaml.safe_dump(live))
    words = ["patch", "--local", "-f", tmp_path / "live.yaml", "-o", "yaml"]
    options = [each.replace("=patch-1", f"={tmp_path}/patch-1") for each in options]
    done = run_program("kubectl", *words, *options, check=False, KUBECONFIG=str(tmp_path / "none"))
    return yaml.safe_load(done.stdout) if done.returncode == 0 else None


OWN, SINCE = ({"key": key, "operator": "Exists"} for key in ("own", "since"))


@pytest.mark.parametrize(
    "workload",
    [
        member(tolerations=[OWN]),
        member(tolerations=[OWN], nodeSelector={"kubernetes.io/os": "linux"}),
        member(),
        deployment("stranger", 1, tolerations=[OWN, PASS]),
    ],
)
def test_a_patch_file_makes_the_fix_and_loses_no_toleration(tmp_path, workload):
    objects = [*NODES, pay_pool(), workload]
    offered = [fix for problem in find_fixes(objects) for fix in problem["fixes"]]
    fix = next(fix for fix in offered if "tolerations" in fix["patch_file"])
    (edit,) = (obj for obj in fix["objects"] if obj["kind"] == "Patch")
    known = pod_spec(workload).get("tolerations", [])
    later = changed(workload, lambda spec: spec | {"tolerations": [*known, SINCE]})

    def spec_of(obj):
        spec = pod_spec(obj)
        return spec | {"tolerations": sorted(spec["tolerations"], key=lambda each: each["key"])}

    made = with_kubectl(tmp_path, fix["patch_file"], workload)
    assert spec_of(made) == spec_of(patched(workload, edit))
    made = with_kubectl(tmp_path, fix["patch_file"], later)
    assert spec_of(made) == spec_of(patched(later, edit)) if known else made is None


def test_a_mistyped_group_to_delete_is_flagged():
    old = group("pay-m5", 2, labels={"pool": "pay"}, taints=[TAINT])
    objects = [*dump(old), pool(nodeGroups=[{"name": "pay-5m", "delete": True}])]

    findings = [each["message"] for each in simulate(objects).to_dict()["findings"]]

    for said in (findings, plan(objects)["warnings"], steps(objects, "pay")["assumptions"]):
        assert any("pay-5m" in text and "Did you mean pay-m5?" in text for text in said)


def test_members_are_added_to_a_kops_pool():
    spec = {"role": "Node", "machineType": "m5.xlarge", "minSize": 2, "maxSize": 2}
    spec |= {"nodeLabels": {"pool": "pay"}, "taints": [TAINT], "zones": ["eu-west-1a"]}
    kops = {"apiVersion": "kops.k8s.io/v1alpha2", "kind": "InstanceGroup", "spec": spec}
    kops["metadata"] = {"name": "pay"}
    members = pool() | {"spec": {"members": [{"namespace": "pay"}]}}

    report = simulate([*dump(), kops, members, pinning()]).to_dict()

    own = [node for node in report["nodes"] if node["labels"].get("pool") == "pay"]
    (entry,) = (each for each in report["isolation"]["pools"] if each["name"] == "pay")
    assert [node["taints"] for node in own] == [[TAINT]] * 2
    assert entry["members"]
    assert not report["pending"]


def test_the_export_of_a_stored_karpenter_pool_has_no_uid():
    written = export_pool(
        [*dump(), pool(newNodes={"count": 1, "instanceType": "m5.large"})], "pay", "karpenter"
    )
    defined = next(yaml.safe_load_all(written))
    defined["metadata"]["uid"] = "0a1b"

    assert "0a1b" not in export_pool([*dump(), defined], "pay", "karpenter")


@pytest.mark.parametrize(("begun", "passes"), [(False, False), (True, True)])
def test_a_group_cannot_have_been_deleted_before_its_successor_is_there(begun, passes):
    live = [group(name, 2, labels={"pool": "pay"}, taints=[TAINT]) for name in ("pay-m5", "next")]
    entries = [{"name": "next", "instanceType": "m5.xlarge", "count": 2}]
    entries += [{"name": "pay-5m", "delete": True}]
    objects = [*dump(*live[: 1 + begun]), pool(nodeGroups=entries)]

    report = simulate(objects).to_dict()

    (finding,) = (each for each in report["findings"] if "pay-5m" in each["message"])
    assert (finding["severity"] != "error") == passes
    for answer in (plan(objects), steps(objects, "pay")):
        assert "pay-5m" in answer["headline"]
