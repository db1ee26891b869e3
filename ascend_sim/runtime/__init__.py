"""The host side: devices, GM allocation, streams and launches, and the classes a kernel is made of.

A launch joins an architecture's calls, the engine and the observers. It knows no particular kernel.
"""
