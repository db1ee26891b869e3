"""Vector functions: loops of register calls that are one instruction of PIPE_V to the rest of the core.

A front end runs the function's scalar code and notes each register call as a step of a `Trace`. A `Program`
batches the steps that do not wait for each other, so that a loop is one NumPy call for each of its lines.
A `Plan` binds that to addresses and masks, and finds the bytes that it really uses. `scheduler` prices it.
"""
