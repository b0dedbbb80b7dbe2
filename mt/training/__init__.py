"""From a corpus to a model folder. Read `train.py`, `trainer.py`, `loop.py` and `step.py`, in that order."""
