"""Rounding sizes, so that work falls into a few shapes that suit the hardware."""


def ceil_divide(size: int, divisor: int) -> int:
    return (size + divisor - 1) // divisor


def round_up(size: int, multiple: int) -> int:
    return ceil_divide(size, multiple) * multiple


def floor_power_of_two(size: int) -> int:
    return 2 ** (size.bit_length() - 1)


def ceil_power_of_two(size: int) -> int:
    return 2 ** (size - 1).bit_length()
