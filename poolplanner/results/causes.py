"""What each finding's code is called on a page."""

TITLES = {
    "added-by-webhook": "A webhook changes the pods",
    "agent-assumed": "A startup taint is assumed to be lifted",
    "agent-locked-out": "A node's agent cannot reach it",
    "autoscaler-choice": "The autoscaler may choose otherwise",
    "change-without-effect": "A change has no effect",
    "drain-stuck": "A drain cannot finish",
    "field-without-effect": "The cluster's version lacks a field",
    "input-incomplete": "The input is incomplete",
    "invalid-object": "The API server refuses an object",
    "gang-stuck": "New nodes stand empty for a gang that cannot start",
    "launch-undetermined": "The cloud chooses the node's type",
    "namespace-assumed": "A namespace was assumed",
    "node-class-assumed": "A node class was assumed",
    "node-overcommitted": "Pods request more than their node has",
    "not-simulated": "Something was not simulated",
    "pending-after-restart": "Pods would be Pending after a restart",
    "pod-lost": "Nothing replaces an evicted pod",
    "pool-broken-fence": "A pool's fence is broken",
    "pool-bystander": "Other workloads lose nodes to a pool",
    "pool-drift": "A pool's fence is broken today",
    "pool-incomplete": "A pool lacks a taint or members",
    "pool-leak-in": "Strangers can get into a pool",
    "pool-leak-out": "Members can get out of their pool",
    "pool-locked-out": "Workloads are locked out of a pool",
    "pool-member-unmatched": "A pool lists a member that is not there",
    "pool-not-durable": "A pool will not last",
    "pool-unproven": "A pool is unproven",
    "replicas-held-back": "A StatefulSet holds replicas back",
    "reservation-exceeds-quota": "A reservation exceeds its owners' quota",
    "reservation-needs-koordinator": "A reservation needs Koordinator",
    "reservation-unusable": "A reservation cannot be used",
    "rollout-stuck": "A rollout cannot finish",
    "second-copy": "A workload would run twice",
    "unknown-field": "A field is misspelt or misplaced",
    "workload-changed": "The manifests change a running workload",
}


def title_of(code: str) -> str:
    return TITLES.get(code) or code.replace("-", " ").capitalize()


def after(message: str, subject: str) -> str:
    """The message as it reads after its subject, which it may begin with."""
    return message.removeprefix(subject) if message.startswith(f"{subject} ") else f": {message}"
