"""The files of the page, which the browser gets as they are."""
