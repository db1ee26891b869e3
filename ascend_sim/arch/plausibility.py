"""Names the constants of a user's chip that were rescaled, or look as if they were given in another unit."""

from ascend_sim.arch import generation_of
from ascend_sim.arch.catalog import load_soc, usual_chip
from ascend_sim.hardware.retired import SCALED
from ascend_sim.hardware.soc import Soc

_SUSPECT_FACTOR = 100  # units are a thousand apart, and what-if studies seldom go so far


def doubts_about(soc: Soc) -> list[str]:
    """A sentence for each. They are not refused, since "all but infinite" is a fair question to ask."""
    shipped = load_soc(soc.based_on) if soc.based_on else usual_chip(soc.generation)
    if soc is shipped:
        return []
    usual = shipped.constants()
    return _rescaled(soc) + [
        f"{name} is {value:g}, where {shipped.name} has {usual[name]:g}; check its unit"
        for name, value in soc.constants().items()
        if value and usual.get(name) and not name.startswith("accuracy.")
        if max(value / usual[name], usual[name] / value) >= _SUSPECT_FACTOR
    ]


def _rescaled(soc: Soc) -> list[str]:
    sources = " ".join(origin.source for origin in soc.origins.values())
    found = [name for name in generation_of(soc).retired if SCALED.format(name) in sources]
    if not found:
        return []
    return [f"{soc.name} gives retired constants, so their successors were rescaled: {', '.join(found)}"]
