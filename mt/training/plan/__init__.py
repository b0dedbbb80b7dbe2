"""Choosing the settings that the user did not give, from the corpus, the device and the budget.

Nothing here reads a clock, so the same command on the same kind of machine makes the same plan. The rules were chosen
on the validation sets of Multi30k and AmericasNLP, in short runs of `tiny`, and are extrapolated to longer runs.
"""
