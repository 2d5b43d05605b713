"""A cluster that no cloud runs: its exports carry the size, and say how machines join."""

import os
import shutil
import subprocess

import pytest
import yaml

from scheduling import export_pool, steps
from scheduling.reading import read_text
from scheduling.simulation import Simulation
from scheduling.supply.machines import find_machine, instance_type_of
from tests.builders import deployment, node, own
from tests.planning.test_export import resource

TAINTS = ["pool=pay:NoSchedule", "short:NoExecute", "soft=n:PreferNoSchedule"]
TOLERATING = {"tolerations": [{"operator": "Exists"}], "nodeSelector": {"pool": "pay"}}
PLANS = {
    "a group": {"nodeGroups": [{"name": "pay", "like": "n0", "count": 2}]},
    "new nodes": {"newNodes": {"like": "n0", "count": 2}},
    "existing nodes": {"existingNodes": {"names": ["n0"]}},
}


def cluster(cpu="6", memory="20Gi", version="v1.34.1", labels=None, **spec):
    first = node("n0", cpu, memory, labels={"rack": "7", **(labels or {})})
    first["status"]["nodeInfo"] = {"kubeletVersion": version}
    spec = {"labels": {"pool": "pay", **spec.pop("own", {})}, **(spec or PLANS["a group"])}
    return [first, own("NodePool", "pay", taints=TAINTS, **spec)]


@pytest.mark.parametrize("plan", PLANS)
@pytest.mark.parametrize("form", ["eksctl", "karpenter", "kops"])
def test_an_export_read_back_makes_machines_as_large_as_the_model(form, plan):
    text = export_pool(cluster(**PLANS[plan]), "pay", form)
    assert "at least 6 CPUs and 20Gi of memory" in " ".join(text.replace("#", "").split())
    made = Simulation(
        [*read_text(text, "export.yaml"), deployment("api", 1, "10m", **TOLERATING)]
    ).cluster
    machines = [find_machine(instance_type_of(each.labels)) for each in made.state.nodes()]
    assert machines
    assert all(each.vcpus >= 6 and each.memory_mib >= 20 * 1024 for each in machines)


def test_karpenter_and_eksctl_are_given_the_size_and_no_type():
    spec = yaml.safe_load(export_pool(cluster(), "pay", "karpenter"))["spec"]["template"]["spec"]
    bounds = {r["key"]: r["values"] for r in spec["requirements"] if "instance" in r["key"]}
    assert bounds == {
        "karpenter.k8s.aws/instance-cpu": ["5"],
        "karpenter.k8s.aws/instance-memory": ["20479"],
    }
    (group,) = yaml.safe_load(export_pool(cluster(), "pay", "eksctl"))["managedNodeGroups"]
    assert (group["instanceSelector"]["vCPUs"], "instanceType" in group) == (8, False)


def type_in(text):
    _, body = resource(text)
    found = body.get("instance_types") or [body.get("vm_size")]
    return found[0] or body["node_config"][0]["machine_type"]


@pytest.mark.parametrize("provider", ["eks", "gke", "aks"])
def test_terraform_gets_a_type_that_is_large_enough_or_asks_for_one(provider):
    machine = find_machine(type_in(export_pool(cluster(), "pay", "terraform", provider=provider)))
    assert (machine.vcpus, machine.memory_mib >= 20 * 1024) == (8, True)
    text = export_pool(cluster("999"), "pay", "terraform", provider=provider)
    assert "var." in type_in(text)
    assert "999 CPUs" in text


def test_a_stated_amount_is_laid_over_the_models_size():
    objects = cluster(newNodes={"like": "n0", "count": 1, "allocatable": {"memory": "2Gi"}})
    assert "at least 6 CPUs and 2Gi" in export_pool(objects, "pay", "terraform")


def texts(objects):
    adding = next(step for step in steps(objects, "pay")["steps"] if step["phase"] == "add nodes")
    return ["\n".join(adding["commands"]), export_pool(objects, "pay", "kubectl")]


def copied(text):
    lines = [line[4:] for line in text.splitlines() if line.startswith("#   ")]
    flags = dict(line.split("=", 1) for line in lines if line.startswith("--"))
    rest = [line for line in lines if not line.startswith(("--", "kubectl"))]
    return flags, "".join(f"{line}\n" for line in rest)


@pytest.mark.parametrize("plan", ["a group", "new nodes"])
def test_machines_join_with_the_labels_and_taints_of_the_simulated_nodes(plan):
    objects = cluster(**PLANS[plan])
    new = next(each for each in Simulation(objects).cluster.state.nodes() if each.new)
    wanted = {f"{key}={value}" for key, value in new.labels.items() if "kubernetes.io" not in key}
    for text in texts(objects):
        flags, _ = copied(text)
        assert {*flags["--node-labels"].split(",")} == wanted | {"node-group=pay", "rack=7"}
        assert flags["--register-with-taints"].split(",") == [*map(str, new.taints)] == TAINTS
        assert "6 CPUs and 20Gi of memory" in text
        assert "eksctl" not in text


def test_a_label_that_would_stop_the_kubelet_is_set_after_the_join():
    for text in texts(cluster(own={"node-role.kubernetes.io/pay": ""})):
        assert "node-role" not in str(copied(text))
        assert "kubectl label nodes NODE node-role.kubernetes.io/pay= " in text


def test_a_clouds_instance_type_also_points_to_the_clouds_tools():
    for text in texts(cluster(newNodes={"count": 1, "instanceType": "m5.large"})):
        assert "node.kubernetes.io/instance-type=m5.large" in copied(text)[0]["--node-labels"]
        assert "eksctl" in text


def test_a_managed_cluster_is_not_told_to_join_machines():
    for text in texts(cluster(labels={"eks.amazonaws.com/nodegroup": "general"})):
        assert "kubeadm" not in text
        assert "eksctl" in text


@pytest.mark.parametrize(("version", "api"), [("v1.23.5", "v1beta3"), ("v1.31.0", "v1beta4")])
def test_kubeadm_takes_the_join_configuration(version, api, tmp_path):
    _, configuration = copied(texts(cluster(version=version))[0])
    assert yaml.safe_load(configuration)["apiVersion"] == f"kubeadm.k8s.io/{api}"
    if not (kubeadm := shutil.which("kubeadm", path=os.environ.get("KUBE_BIN"))):
        pytest.skip("kubeadm is not in KUBE_BIN")
    configuration += f"  name: worker\n  criSocket: unix://{tmp_path}/none\n"
    configuration += f"discovery:\n  file:\n    kubeConfigPath: {tmp_path}/join.yaml\n"

    def validate(text):
        (tmp_path / "join.yaml").write_text(text)
        command = [kubeadm, "config", "validate", f"--config={tmp_path}/join.yaml"]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    done = validate(configuration)
    assert done.returncode == 0, done.stderr
    assert validate(configuration.replace("taints:", "taint:")).returncode
