"""Sequence-level distillation (Kim and Rush, 2016): a small student learns from a teacher's translations."""
