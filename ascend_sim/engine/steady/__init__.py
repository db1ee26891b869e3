"""Steps over the steady state of a launch that nothing observes.

It stands between the cores' programs and the engine. When every busy core repeats a period of
instructions, it deals them out in rounds and times each. Once rounds keep one pace, further rounds
are left out of the programs, and the launch is charged that pace for them. The engine never knows:
what it is given is a shorter loop.

Nothing is assumed of a round that is left out. The kernel still issues it, it must have the same
instructions as those that were timed, and a copy of L2 must show it the same hits and misses.
"""
