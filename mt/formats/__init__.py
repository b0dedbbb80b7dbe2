"""One module for each file format, shared by training and by documents."""
