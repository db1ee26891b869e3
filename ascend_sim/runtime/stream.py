"""Streams and their events, which are defined beside the Device that they know and that makes them."""

from ascend_sim.runtime.device import Event, Stream

__all__ = ["Event", "Stream"]
