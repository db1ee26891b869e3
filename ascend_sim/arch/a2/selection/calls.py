"""The calls that pick, fold or reorder lanes, with the names that kernels import for them."""

from ascend_sim.arch.a2.selection.bilinear import BilinearCalls
from ascend_sim.arch.a2.selection.compare import CmpMode
from ascend_sim.arch.a2.selection.folds import ReduceOrder, ReduceType
from ascend_sim.arch.a2.selection.gather import BrcbRepeatParams, GatherRepeatParams
from ascend_sim.arch.a2.selection.gather_mask import GatherMaskCalls, GatherMaskMode, GatherMaskParams
from ascend_sim.arch.a2.selection.select import SelectCalls, SelMode
from ascend_sim.arch.a2.selection.sort import MrgSort4Info, MrgSortSrcList, SortCalls
from ascend_sim.arch.a2.selection.totals import TotalCalls
from ascend_sim.arch.a2.selection.transpose import (
    TransDataTo5HDParams,
    TransposeCalls,
    TransposeParamsExt,
    TransposeType,
)

__all__ = [
    "BrcbRepeatParams", "CmpMode", "GatherMaskMode", "GatherMaskParams", "GatherRepeatParams", "MrgSort4Info",
    "MrgSortSrcList", "ReduceOrder", "ReduceType", "SelMode", "TransDataTo5HDParams", "TransposeParamsExt",
    "TransposeType",
]  # fmt: skip


class SelectionCalls(SelectCalls, TotalCalls, BilinearCalls, GatherMaskCalls, TransposeCalls, SortCalls):
    """The whole family."""
