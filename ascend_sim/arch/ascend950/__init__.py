"""Ascend 950PR and 950DT (NPU architecture 3510).

It has every call of Atlas A2 that `calls.py` does not replace. A folder holds one family of what differs.
"""
