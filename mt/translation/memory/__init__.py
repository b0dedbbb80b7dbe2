"""Translation memories: reusing translations that people have approved.

A *unit* is a source text with its translation. `memory` looks units up, `checks` refuses broken ones, `slots` adapts a
unit to other placeholders and numbers, and `index` stores the units on disk.
"""
