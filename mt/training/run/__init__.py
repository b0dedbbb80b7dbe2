"""The files that a run keeps in its folder, so that it can be resumed, inspected and published."""
