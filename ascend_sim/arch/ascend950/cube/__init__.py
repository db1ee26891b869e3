"""The loads into L1 and L0, the cube and the fixpipe, where they differ from Atlas A2's."""
