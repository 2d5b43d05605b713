"""Reports built by hand, for sizes and states that would be slow to simulate."""

from collections import Counter

from poolplanner.results import store
from poolplanner.scenarios.models import Run, Scenario
from scheduling.report.result import Report

GI = 2**30


def node(name, group="general", zone="zone-a", **fields):
    return {
        "name": name,
        "group": group,
        "zone": zone,
        "labels": {"pool": group},
        "taints": [],
        "cordoned": False,
        "new": False,
        "grown": False,
        "allocatable": {"cpu": 4000, "memory": 16 * GI, "pods": 110},
        "requested": {"cpu": 1000, "memory": GI, "pods": 2},
        "reserved": {},
        "limits": {},
        **fields,
    }


def pod(name, node, workload="Deployment/shop/web", status="scheduled", **fields):
    return {
        "namespace": "shop",
        "name": name,
        "workload": workload,
        "status": status,
        "node": node,
        "message": None,
        "victims": [],
        "requests": {"cpu": 500, "memory": GI // 2},
        "limits": {},
        "qos": "Burstable",
        "priority": 0,
        **fields,
    }


def report(nodes, pods, **fields):
    first = {each["group"]: each for each in nodes}
    groups = [
        {
            "name": name,
            "declared": False,
            "nodes": count,
            **{key: first[name][key] for key in ("labels", "taints")},
            **{key: first[name][key] for key in ("allocatable", "requested", "reserved", "limits")},
        }
        for name, count in Counter(each["group"] for each in nodes).items()
    ]
    return {
        "version": 1,
        "headline": "The answer.",
        "counts": dict(Counter(each["status"] for each in pods)),
        "load": "Workloads have the replicas that the input states.",
        "provider": {"name": "none", "detected": True, "applies": []},
        "pods": pods,
        "pending": [],
        "workloads": [],
        "nodes": nodes,
        "groups": groups,
        "reservations": [],
        "cost": {"monthly": None, "unpriced_nodes": len(nodes), "groups": {}},
        "quotas": [],
        "timeline": [],
        "isolation": {"as_of": None, "pools": [], "matrix": []},
        "findings": [],
        "input": {"read": {}, "replaced": [], "passed_over": {}, "finished_pods": 0},
        **fields,
    }


def saved(report):
    scenario = Scenario.objects.create(name="saved")
    run = Run.objects.create(scenario=scenario, state="done", headline=report["headline"])
    store.save(run, Report(report))
    return run
