"""Loads that may get old bytes from their cache, because GM was written since an earlier one."""

from collections import defaultdict
from dataclasses import dataclass

from ascend_sim.common.diagnostics import Diagnostic, Findings
from ascend_sim.engine.observer import CacheTraffic, CoreId, Observer
from ascend_sim.instructions.load_cache import InvalidateLoadCache
from ascend_sim.instructions.op import Op
from ascend_sim.layout.region import Allocation, Region


@dataclass
class _Cached:
    load: Op
    store: tuple[CoreId, Op, Region] | None = None  # the latest to its bytes since


class LoadCacheCheck(Observer):
    """The cache's policy is not published. It is taken to keep the latest loads that fit in it."""

    follows_sync = False

    def __init__(self, capacity: int, findings: Findings) -> None:
        self._capacity = capacity
        self._findings = findings
        self._caches: dict[CoreId, dict[Region, _Cached]] = defaultdict(dict)  # the oldest first
        self._sizes: dict[CoreId, int] = defaultdict(int)
        self._loaded: set[Allocation] = set()

    def ran(self, core: CoreId, op: Op, issued: int, start: int, end: int) -> None:
        template = op.template
        if template.instruction.uses_load_cache:
            self._load(core, op, op.gm_tile())
        elif not self._loaded:
            return
        elif template.written_in_gm:
            for written in (each for each in op.writes if each.allocation in self._loaded):
                self._store(core, op, written)
        elif type(template.instruction) is InvalidateLoadCache:
            self._empty(core)

    def core_finished(self, core: CoreId, time: int, traffic: CacheTraffic) -> None:
        self._empty(core)

    def _empty(self, core: CoreId) -> None:
        self._caches.pop(core, None)
        self._sizes.pop(core, None)

    def _load(self, core: CoreId, op: Op, taken: Region) -> None:
        cache = self._caches[core]
        for held, cached in cache.items():
            if cached.store and held.shared_with(taken) and (shared := taken.shared_with(cached.store[2])):
                self._findings.add(_stale(core, op, cached, shared))
                break
        self._loaded.add(taken.allocation)
        if cache.pop(taken, None) is None:
            self._sizes[core] += taken.size
        cache[taken] = _Cached(op)
        while self._sizes[core] > self._capacity:
            oldest = next(iter(cache))
            self._sizes[core] -= oldest.size
            del cache[oldest]

    def _store(self, core: CoreId, op: Op, written: Region) -> None:
        for cache in self._caches.values():
            for held, cached in cache.items():
                if held.shared_with(written):
                    cached.store = (core, op, written)


def _stale(core: CoreId, load: Op, cached: _Cached, shared: tuple[int, int]) -> Diagnostic:
    assert cached.store is not None
    writer, store, written = cached.store
    message = (
        f"{load.name} on {core.name} may get old {written.allocation} bytes {shared[0]}..{shared[1]}: "
        f"its cache took them at {cached.load.site.location.short}, and {writer.name} has written them "
        f"since ({store.name}, {store.site.location.short})"
    )
    lines = tuple(dict.fromkeys(op.site.location for op in (load, store, cached.load)))
    found = Diagnostic("stale_load", message, lines, "call nd_dma_dci before this load", "warning")
    found.buffer, found.byte_range, found.cores = str(written.allocation), shared, [core.name]
    return found
