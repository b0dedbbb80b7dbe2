"""Models on disk: our own folders, those of other libraries, and exports. Nothing in a folder is ever run as code."""
