"""The host side: devices, GM allocation, streams and launches, and the classes a kernel is made of."""
