"""What all commands do with their arguments."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Left alone, the parser takes the last of an option's values, and drops the others in silence."""
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(given).items():
            if times > 1 and not option.multiple and not getattr(option, "is_flag", False):
                from mt.console import warn

                warn(f"{max(option.opts, key=len)} takes one value, and was given {times}. Only the last is used.")
        return super().parse_args(ctx, args)
