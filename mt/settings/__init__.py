"""The settings that a user can give, and how they are read from presets, files and options."""
