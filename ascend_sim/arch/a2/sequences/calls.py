"""The calls that are sequences of others. They have no structs of their own."""

from ascend_sim.arch.a2.sequences.add_deq_relu import AddDeqReluCalls
from ascend_sim.arch.a2.sequences.indices import IndexCalls


class SequenceCalls(IndexCalls, AddDeqReluCalls):
    """Each issues the instructions, barriers and events of the real call, and costs what they do."""
