"""Answers GetTiling, with a tiling saved from a device or else with ours, and keeps each for the report."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ascend_sim.common.errors import UsageError
from ascend_sim.cpp.matmul_tiling.blocks import base_block, bytes_in_l0c, bytes_in_l1, fits_l0, holdings
from ascend_sim.cpp.matmul_tiling.cores import pieces, share_of_a_core
from ascend_sim.cpp.matmul_tiling.request import SUM_BYTES, UNSET, Request
from ascend_sim.instructions.api_tilings import STRUCTS
from ascend_sim.layout.layout import round_up

Tiling = dict[str, int]

FIELDS = tuple(name for _, name in STRUCTS["TCubeTiling"])
_SHAPE = ("M", "N", "Ka", "Kb")
_SINGLE, _BASE = (tuple(f"{part}{axis}" for axis in "MNK") for part in ("singleCore", "base"))
_ALWAYS_OURS = ("depthA1", "depthB1", "stepM", "stepN", "stepKa", "stepKb", "dbL0A", "dbL0B", "dbL0C")
_LAYOUTS = tuple(name for name in FIELDS if "LayoutInfo" in name)
_MOST_REPORTED = 64
_SCALES_OF_ONE_TILE = 0x01010101  # along K for A and for B, along M, and along N


class MatmulTilings:
    """Those of one run."""

    def __init__(self, saved_files: Iterable[str] = ()) -> None:
        self._saved = [(path, tiling) for path in saved_files for tiling in _read(path)]
        self._given: list[dict[str, Any]] = []

    def answer(self, settings: Mapping[str, Sequence[int]], location: str) -> Tiling:
        """With its fields in order. Saved ones of a shape are taken in turn, and the last one stays."""
        request = Request(settings)
        saved = [each for each in self._saved if tuple(each[1][name] for name in _SHAPE) == request.original]
        if len(saved) > 1:
            self._saved.remove(saved[0])
        path, tiling = saved[0] if saved else (None, choose(request))
        facts = {
            "location": location,
            "saved_in": path,
            "chosen": [] if saved else _ours(request),
            "tiling": tiling,
        }
        if facts not in self._given and len(self._given) < _MOST_REPORTED:
            self._given.append(facts)
        return tiling

    def details(self) -> dict[str, Any]:
        return {"matmul_tilings": self._given} if self._given else {}


def choose(request: Request) -> Tiling:
    single = share_of_a_core(request)
    block = base_block(request, single)
    a, b, goes_along_n_first = holdings(request, single, block)
    in_l0 = 1 + fits_l0(request, block, 2)
    has_more = single.m > block.m or single.n > block.n or request.batch > 1
    in_l0c = 1 + (has_more and 2 * bytes_in_l0c(request, block) <= request.buffers.l0c)
    batch = request.bytes_of_a(single.m, single.k) + request.bytes_of_b(single.n, single.k)
    batch = request.batch * (batch + request.has_bias * round_up(single.n, 16) * SUM_BYTES)
    tiling = dict.fromkeys(FIELDS, 0) | dict.fromkeys(("batchM", "batchN", "singleBatchM", "singleBatchN"), 1)
    values = (*request.original, *single, *block, *request.layouts)
    tiling |= dict(zip(_SHAPE + _SINGLE + _BASE + _LAYOUTS, values, strict=True))
    ours = (a.depth, b.depth, a.step, b.step, a.step_k, b.step_k, in_l0, in_l0, in_l0c)
    return (
        tiling
        | dict(zip(_ALWAYS_OURS, ours, strict=True))
        | {
            "usedCoreNum": min(pieces(request, single), request.cores),
            "isBias": int(request.has_bias),
            "iterateOrder": int(goes_along_n_first),
            "shareL1Size": max(bytes_in_l1(request, block, a.depth, b.depth), min(batch, request.buffers.l1)),
            "shareL0CSize": in_l0c * bytes_in_l0c(request, block),
            "BatchNum": request.batch,
            "mxTypePara": _SCALES_OF_ONE_TILE * request.is_mx,
        }
    )


def _ours(request: Request) -> list[str]:
    """The fields that the vendor's tiling may choose otherwise."""
    splits = request.cores > 1 and all(size == UNSET for size in request.single)
    return [
        *(("usedCoreNum", *_SINGLE[: 2 + request.splits_k]) if splits else ()),
        *(name for name, size in zip(_BASE, request.base, strict=True) if size == UNSET),
        *_ALWAYS_OURS,
        *["iterateOrder"] * (not request.is_ordered),
    ]


def _read(path: str) -> list[Tiling]:
    """A JSON file has an object of fields or a list of those. Any other has the bytes of TCubeTilings."""
    try:
        data = Path(path).read_bytes()
        if path.endswith(".json"):
            found = json.loads(data)
            return [_completed(each) for each in (found if isinstance(found, list) else [found])]
        if not data or len(data) % (4 * len(FIELDS)):
            raise ValueError(f"it has {len(data)} bytes, and a TCubeTiling has {4 * len(FIELDS)}")
    except (OSError, ValueError) as error:
        raise UsageError(f"--matmul-tiling cannot read {path}: {error}") from None
    return [
        dict(zip(FIELDS, row, strict=True))
        for row in np.frombuffer(data, "<i4").reshape(-1, len(FIELDS)).tolist()
    ]


def _completed(fields: Any) -> Tiling:
    if not isinstance(fields, dict):
        raise ValueError("a tiling is an object of TCubeTiling's fields")
    for name, value in fields.items():
        if name not in FIELDS or type(value) is not int or abs(value) >= 2**31:
            raise ValueError(f"{name}: {value!r} is not a field of TCubeTiling with an int32_t")
    if missing := [name for name in _SHAPE + _SINGLE + _BASE if name not in fields]:
        raise ValueError(f"a tiling lacks {', '.join(missing)}")
    return dict.fromkeys(FIELDS, 0) | fields
