"""Files or Hub data sets, to clean pairs."""
