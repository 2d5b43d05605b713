"""A cluster with enough of everything that its lists are cut."""

from tests.builders import container, daemon_set, deployment, node, own, running

FULL = [f"full-{n:02}" for n in range(14)]
ANYWHERE = {"tolerations": [{"operator": "Exists"}]}


def crowded():
    fence = {"labels": {"pool": "pay"}, "taints": ["pool=pay:NoSchedule"]}
    sidecars = deployment("sidecars", namespace="pay")
    sidecars["spec"]["template"]["spec"]["containers"] += [container("proxy", {"cpu": "7m"})]
    return [
        *(node(name, "1", zone="a", labels={"sort": "full"}) for name in FULL),
        *(running(f"hog-{name}", name, "1") for name in FULL),
        *(node(f"pay-{n:02}", zone="ab"[n % 2], labels=fence["labels"]) for n in range(26)),
        daemon_set("agent", "100m", nodeSelector={"sort": "full"}),
        *(deployment(f"web-{n:02}", 1, "10m", **ANYWHERE) for n in range(9)),
        sidecars,
        own("NodePool", "pay", **fence, members=[{"namespace": "pay"}]),
    ]
