"""Node groups as eksctl, Karpenter, kOps and OpenShift define them.

What shapes a node is kept, and the plain settings that an export must not change: no user data,
keys, roles or bootstrap commands, and of tags only Cluster Autoscaler's.
"""

from __future__ import annotations

from typing import Any

from scheduling.reading.field_types import (
    FLAG,
    INT32,
    INT64,
    INT_OR_TEXT,
    LABELS,
    NUMBER,
    QUANTITIES,
    TEXT,
    TEXTS,
    ListOf,
    MapOf,
    Shape,
    Struct,
    TextOr,
    Trail,
    Walk,
)
from scheduling.reading.schema.cluster_autoscaler import TemplateTags
from scheduling.reading.schema.common import CONDITIONS, TAINT, Kind

# Karpenter's kind has the same name as ours, so the schema knows it by this one.
KARPENTER_POOL = "KarpenterNodePool"
# Karpenter has no field for a number of nodes to start with, so an export states it here.
PLANNED_NODES = "poolplanner/nodes"
# With "true", the plan replaces the live nodes that do not meet a NodePool's requirements.
REPLACE_DRIFTED = "poolplanner/replace-drifted"
# On a NodePool that an answer has edited, a digest of the spec that the answer was given.
MADE_FROM = "poolplanner/made-from"
# It marks a ClusterConfig that stands for the output of `aws eks describe-nodegroup`.
DESCRIBED = "poolplanner/described"
KOPS_CLUSTER = "kops.k8s.io/cluster"


def _letters(key: object) -> str:
    return "".join(sorted(str(key)[:40].lower().replace("_", "").removesuffix("s")))


class _Part(Struct):
    """Part of another tool's type, which gains fields with each release.

    A key counts as unknown only when it is a kept one in another case, number or order of letters.
    `others` are real fields that would look so.
    """

    def __init__(self, name: str, others: str = "", /, **fields: Shape) -> None:
        super().__init__(name, others, **fields)
        self._spellings = set(map(_letters, fields))

    def read(self, value: Any, at: Trail, walk: Walk) -> Any:
        if isinstance(value, dict):
            value = {key: part for key, part in value.items() if _letters(key) in self._spellings}
        return super().read(value, at, walk)


class _ListOrMap(ListOf):
    """eksctl takes taints as a list, or as a map from each key to `value:Effect`."""

    def read(self, value: Any, at: Trail, walk: Walk) -> Any:
        read = LABELS.read if isinstance(value, dict) else super().read
        return read(value, at, walk)


class _Subnets(MapOf):
    """A subnet may be named for its zone, and say nothing more."""

    def read(self, value: Any, at: Trail, walk: Walk) -> Any:
        if isinstance(value, dict):
            value = {name: {} if subnet is None else subnet for name, subnet in value.items()}
        return super().read(value, at, walk)


_NAME = _Part("ObjectMeta", name=TEXT)
_KUBELET = _Part("Kubelet", maxPods=INT32)

_VOLUME: dict[str, Shape] = {
    "volumeSize": INT32,
    "volumeType": TEXT,
    "volumeName": TEXT,
    "volumeIOPS": INT32,
    "volumeThroughput": INT32,
    "volumeEncrypted": FLAG,
}
_NODE_GROUPS = ListOf(
    _Part(
        "NodeGroup",
        "iam",
        name=TEXT,
        labels=LABELS,
        taints=_ListOrMap(TAINT),
        instanceType=TEXT,
        instanceTypes=TEXTS,
        instancesDistribution=_Part(
            "InstancesDistribution",
            instanceTypes=TEXTS,
            onDemandBaseCapacity=INT32,
            onDemandPercentageAboveBaseCapacity=INT32,
            maxPrice=NUMBER,
            spotInstancePools=INT32,
            spotAllocationStrategy=TEXT,
            capacityRebalance=FLAG,
        ),
        instanceSelector=_Part(
            "InstanceSelector", vCPUs=INT32, memory=TextOr(NUMBER), gpus=INT32, cpuArchitecture=TEXT
        ),
        amiFamily=TEXT,
        ami=TEXT,
        releaseVersion=TEXT,
        launchTemplate=_Part("LaunchTemplate", id=TEXT, version=INT_OR_TEXT),
        spot=FLAG,
        capacityReservation=_Part(
            "CapacityReservation",
            capacityReservationPreference=TEXT,
            capacityReservationTarget=_Part("Target", capacityReservationID=TEXT),
        ),
        instanceMarketOptions=_Part("InstanceMarketOptions", marketType=TEXT),
        availabilityZones=TEXTS,
        localZones=TEXTS,
        subnets=TEXTS,
        privateNetworking=FLAG,
        securityGroups=_Part("NodeGroupSGs", attachIDs=TEXTS, withShared=FLAG, withLocal=FLAG),
        placement=_Part("Placement", groupName=TEXT),
        efaEnabled=FLAG,
        ebsOptimized=FLAG,
        disableIMDSv1=FLAG,
        disablePodIMDS=FLAG,
        minSize=INT32,
        maxSize=INT32,
        desiredCapacity=INT32,
        propagateASGTags=FLAG,
        tags=TemplateTags(),
        updateConfig=_Part("UpdateConfig", maxUnavailable=INT32, maxUnavailablePercentage=INT32),
        maxPodsPerNode=INT32,
        kubeletExtraConfig=_KUBELET,
        additionalVolumes=ListOf(_Part("VolumeMapping", snapshotID=TEXT, **_VOLUME)),
        **_VOLUME,
    )
)
_SUBNETS = _Subnets(_Part("AZSubnetSpec", id=TEXT, az=TEXT), "")
_EKSCTL = _Part(
    "ClusterConfig",
    metadata=_Part(
        "ClusterMeta",
        name=TEXT,
        region=TEXT,
        annotations=MapOf(TEXT, "", only=frozenset([DESCRIBED])),
    ),
    autoModeConfig=_Part("AutoModeConfig", enabled=FLAG, nodePools=TEXTS),
    availabilityZones=TEXTS,
    vpc=_Part(
        "ClusterVPC",
        id=TEXT,
        securityGroup=TEXT,
        sharedNodeSecurityGroup=TEXT,
        subnets=_Part("ClusterSubnets", private=_SUBNETS, public=_SUBNETS),
    ),
    nodeGroups=_NODE_GROUPS,
    managedNodeGroups=_NODE_GROUPS,
)

_NODE_CLAIM = _Part(
    "NodeClaimTemplateSpec",
    taints=ListOf(TAINT),
    startupTaints=ListOf(TAINT),
    requirements=ListOf(
        _Part("Requirement", key=TEXT, operator=TEXT, values=TEXTS, minValues=INT32)
    ),
    nodeClassRef=_Part("NodeClassReference", group=TEXT, apiVersion=TEXT, kind=TEXT, name=TEXT),
    expireAfter=TEXT,
    terminationGracePeriod=TEXT,
    kubelet=_KUBELET,
)
_DISRUPTION = _Part(
    "Disruption",
    consolidationPolicy=TEXT,
    consolidateAfter=TEXT,
    expireAfter=TEXT,
    budgets=ListOf(_Part("Budget", nodes=INT_OR_TEXT, schedule=TEXT, duration=TEXT, reasons=TEXTS)),
)
_KARPENTER = _Part(
    KARPENTER_POOL,
    metadata=_Part(
        "ObjectMeta",
        name=TEXT,
        uid=TEXT,
        deletionTimestamp=TEXT,
        annotations=MapOf(TEXT, "", only=frozenset([PLANNED_NODES, REPLACE_DRIFTED, MADE_FROM])),
    ),
    spec=_Part(
        "NodePoolSpec",
        template=_Part(
            "NodeClaimTemplate", metadata=_Part("ObjectMeta", labels=LABELS), spec=_NODE_CLAIM
        ),
        limits=QUANTITIES,
        replicas=INT64,
        weight=INT32,
        disruption=_DISRUPTION,
    ),
    status=_Part("NodePoolStatus", conditions=CONDITIONS),
)

_KOPS = _Part(
    "InstanceGroup",
    metadata=_Part("ObjectMeta", name=TEXT, labels=MapOf(TEXT, "", only=frozenset([KOPS_CLUSTER]))),
    spec=_Part(
        "InstanceGroupSpec",
        role=TEXT,
        image=TEXT,
        associatePublicIp=FLAG,
        additionalSecurityGroups=TEXTS,
        rootVolumeType=TEXT,
        rootVolumeEncryption=FLAG,
        nodeLabels=LABELS,
        cloudLabels=TemplateTags(),
        taints=TEXTS,
        machineType=TEXT,
        mixedInstancesPolicy=_Part(
            "MixedInstancesPolicy", instances=TEXTS, onDemandBase=INT32, onDemandAboveBase=INT32
        ),
        maxPrice=TextOr(NUMBER),
        minSize=INT32,
        maxSize=INT32,
        zones=TEXTS,
        subnets=TEXTS,
        rootVolumeSize=INT32,
        rootVolume=_Part("RootVolume", size=INT32),
        kubelet=_KUBELET,
    ),
)

_MACHINE = _Part(
    "MachineSpec",
    metadata=_Part("ObjectMeta", labels=LABELS),
    taints=ListOf(TAINT),
    providerSpec=_Part(
        "ProviderSpec",
        value=_Part(
            "MachineProviderConfig",
            instanceType=TEXT,
            machineType=TEXT,
            vmSize=TEXT,
            placement=_Part("Placement", availabilityZone=TEXT),
            zone=INT_OR_TEXT,
            location=TEXT,
            spotMarketOptions=_Part("SpotMarketOptions"),
            spotVMOptions=_Part("SpotVMOptions"),
            preemptible=FLAG,
        ),
    ),
)
_MACHINE_SET = _Part(
    "MachineSet",
    metadata=_NAME,
    spec=_Part("MachineSetSpec", replicas=INT32, template=_Part("MachineTemplate", spec=_MACHINE)),
)

KARPENTER = Kind("karpenter.sh/v1", _KARPENTER, "cluster")
KINDS = [
    Kind("eksctl.io/v1alpha5", _EKSCTL, "cluster"),
    Kind("kops.k8s.io/v1alpha2", _KOPS, "cluster", former_groups=("kops",)),
    Kind("machine.openshift.io/v1beta1", _MACHINE_SET, "cluster"),
]
