"""A settled simulation, the questions that it answers, and the types of their answers."""

from scheduling.cluster.settling import Watch
from scheduling.collector import collecting_seldom
from scheduling.manifests.policies import LOADS
from scheduling.model.changes import EditPool
from scheduling.planning.consolidation import Consolidation
from scheduling.planning.design import check_deletions, design_options, designed_nodes
from scheduling.planning.enforcement.document import enforcement, preview
from scheduling.planning.export import FORMS, PROVIDERS
from scheduling.planning.export.order import workload_changes
from scheduling.planning.fixes.search import FIXABLE
from scheduling.planning.fixes.side_effects import HARMS
from scheduling.planning.gitops.bundle import GitFiles, git_files
from scheduling.planning.gitops.writing import as_zip, write_folder
from scheduling.planning.group_edits import pool_groups, with_deletion, with_entry, with_replacement
from scheduling.planning.headroom import Headroom
from scheduling.planning.plan.diff import without_what_ifs
from scheduling.planning.resilience import Loss, Resilience
from scheduling.planning.resilience import combine as combine_resilience
from scheduling.planning.right_sizing import MARGIN as USE_MARGIN
from scheduling.planning.right_sizing import right_size
from scheduling.planning.runbook.document import Runbook
from scheduling.planning.runbook.planner import rehearsal
from scheduling.planning.savings.answer import Savings
from scheduling.planning.savings.answer import Share as SavingsShare
from scheduling.planning.savings.headline import against_live
from scheduling.planning.savings.question import SECONDS as SAVINGS_SECONDS
from scheduling.planning.savings.question import SHARES as SAVINGS_SHARES
from scheduling.planning.savings.question import combine as combine_savings
from scheduling.planning.savings.question import optimize_share, share_trials
from scheduling.planning.shape_comparison import ShapeOption, Shapes, parse_shape
from scheduling.planning.shape_comparison import combine as combine_shapes
from scheduling.planning.sizing import SURVIVE, Size, Survive
from scheduling.planning.spend import spend
from scheduling.planning.unmatched import unmatched_in_changes, unmatched_in_pools
from scheduling.planning.unrequested import caution as requests_caution
from scheduling.simulation import Simulation, explain_unplaced
