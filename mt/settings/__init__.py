"""What a user can ask for, and reading it from presets, files and options."""
