"""Atlas A2 and A3 (NPU architecture 2201).

A module holds one family: its hardware instructions, and the Ascend C calls that lower to them.
`tiles` has the shorter calls, which read their fields off layouts and lower to Ascend C calls.
"""
