"""Kubernetes objects as plain dicts: reading, checking, storing and naming them."""

from scheduling.cluster.implied import implied_manifests
from scheduling.manifests.changes import ACTIONS
from scheduling.manifests.kubectl import parse_commands
from scheduling.manifests.patches import as_applied, patch_between, patch_without, patched
from scheduling.manifests.pool_patches import overridden, with_whole_pools
from scheduling.manifests.workloads import WORKLOAD_KINDS
from scheduling.model.quantity import parse_quantity
from scheduling.model.refs import Ref
from scheduling.model.source import FieldPath, Manifest, Object, Source, dotted
from scheduling.model.taints import (
    DISK_PRESSURE,
    EFFECTS,
    MEMORY_PRESSURE,
    NO_EXECUTE,
    NOT_READY,
    PID_PRESSURE,
    UNREACHABLE,
    parse_taint,
)
from scheduling.reading import (
    Input,
    identity,
    pack,
    read,
    read_text,
    sanitize,
    to_yaml,
    unpack,
    unpack_each,
)
from scheduling.reading.doubts import doubtful_unit, doubts
from scheduling.reading.dumped_kinds import BUILT_IN as BUILT_IN_KINDS
from scheduling.reading.dumped_kinds import OF_USE as USAGE_KINDS
from scheduling.reading.dumped_kinds import OPTIONAL as OPTIONAL_KINDS
from scheduling.reading.dumped_kinds import plural_of
from scheduling.reading.files import Progress, read_all
from scheduling.reading.objects import kind_name
from scheduling.reading.prices import PRICE_FIELDS, read_price_file, read_prices
from scheduling.reading.schema import KINDS
from scheduling.reading.schema.own import OWN_VERSION, own_object
from scheduling.reading.schema.patches import TARGETS as PATCH_TARGETS
from scheduling.supply.machines import BETA_INSTANCE_TYPE, INSTANCE_TYPE
from scheduling.supply.providers import AUTO, NONE, PROVIDERS
