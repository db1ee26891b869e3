"""One run as a user asks for it: a kernel by name or file, its arguments, its inputs and its verdict.

It drives a device or a C++ program, and gives an outcome. Explaining and showing that is left to `analysis`.
"""
