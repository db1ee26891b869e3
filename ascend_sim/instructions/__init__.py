"""What any instruction is, on any generation of chips, and how a core issues one.

A call lowers to records (`base`). Each distinct record is checked, measured and priced once, as a
template, and an op is a template with its addresses (`template`). What a call or a routine has issued
is replayed (`calls`, `issuer`), also at other addresses (`moving`). The engine sees only ops.
"""
