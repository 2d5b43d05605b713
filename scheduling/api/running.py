"""What every command needs. It imports no question, so that a command starts soon."""

from scheduling.collector import collecting_seldom
from scheduling.manifests.policies import LOADS
from scheduling.model.findings import MORE, CutLists, noted_cuts, noting_cuts, whole_lists
from scheduling.report.characters import printable, printable_lines
from scheduling.report.layout import Commands, Document, Part

__all__ = [
    "LOADS",
    "MORE",
    "Commands",
    "CutLists",
    "Document",
    "Part",
    "collecting_seldom",
    "noted_cuts",
    "noting_cuts",
    "printable",
    "printable_lines",
    "whole_lists",
]
