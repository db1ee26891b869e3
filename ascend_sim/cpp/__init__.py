"""The C++ front end: it builds a user's program, runs it as a child process, and simulates its launches.

`include` has the headers, which only forward, and `runner` the child's end of the channel. `building`
turns sources into shared objects, and `running` answers their calls with the same Python methods that
Python kernels use.
"""
