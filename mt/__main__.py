"""`python -m mt`, which is also how `torchrun` starts it."""

from mt.cli import main

main()
