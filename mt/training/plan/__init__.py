"""Choosing what the user left open, from the corpus, the device and the budget.

Nothing here reads a clock, so the same command on the same kind of machine makes the same plan. Each rule says what it
rests on; docs/performance.md has the measurements.
"""
