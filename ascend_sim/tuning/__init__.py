"""The search for the fastest tiling, options or macros. It runs kernels only as jobs.

`tuner` joins the steps: `space` and `shapes` read the request, `search` and `macros` choose candidates,
`simulator` runs them, `ranking` finds the winners, and `sweep` shows them.
"""
