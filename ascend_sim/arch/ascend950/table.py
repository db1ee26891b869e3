"""This generation's tables, which build on Atlas A2's, and the decorators that fill them."""

from ascend_sim.arch.a2.table import TABLE as A2_TABLE
from ascend_sim.instructions.calls import CallTable
from ascend_sim.instructions.intrinsics import IntrinsicTable

TABLE = CallTable(base=A2_TABLE)
call, struct, enumeration, cpp = TABLE.call, TABLE.struct, TABLE.enumeration, TABLE.cpp

INTRINSICS = IntrinsicTable()
intrinsic = INTRINSICS.intrinsic
