"""Choosing the settings that the user did not give, from the corpus, the device and the budget.

Nothing here reads a clock, so the same command on the same kind of machine makes the same plan. Each rule gives its
reason, and docs/performance.md has the measurements.
"""
