"""What all commands do with their arguments."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand

from mt.errors import MtError


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Left alone, the parser takes the last of an option's values, and drops the others in silence."""
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(given).items():
            if times > 1 and not option.multiple and not getattr(option, "is_flag", False):
                _report_repeat(option, times)
        return super().parse_args(ctx, args)


def _report_repeat(option: Any, times: int) -> None:
    """A later value may override a setting, but a file must not be left out."""
    from mt.console import warn

    name = max(option.opts, key=len)
    if option.metavar == "FILE":
        raise MtError(f"{name} takes one file, and was given {times}. Give it once.")
    warn(f"{name} takes one value, and was given {times}. Only the last is used.")
