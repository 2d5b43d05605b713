"""A run's report: the types of its entries, and how their values are spelt."""

from scheduling.model.changes import spelt_duration
from scheduling.model.findings import SEVERITIES, listing, plural
from scheduling.model.groups import capacity_type_of
from scheduling.model.quantity import percent, readable
from scheduling.report.comparison import Comparison, new_errors, subject_of
from scheduling.report.cost import hourly
from scheduling.report.gpus import sort_of
from scheduling.report.result import Block
from scheduling.report.schema import (
    Amounts,
    Candidate,
    DueEntry,
    Explanation,
    FindingEntry,
    GpuEntry,
    GroupEntry,
    InputEntry,
    KubernetesEntry,
    MatrixRow,
    NodeEntry,
    PendingEntry,
    PodEntry,
    PodEvent,
    PodStatus,
    PoolState,
    ProviderEntry,
    ReasonEntry,
    RefusalEntry,
    ReportDict,
    StepEntry,
    StepPending,
    WorkloadEntry,
)
from scheduling.report.states import STATES, summary
from scheduling.supply.machines import instance_type_of
