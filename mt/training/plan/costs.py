"""What the work beside training costs, for as much text."""

VALIDATION_COST = 2  # against training

# Against a validation.
BEAM_COST = 3
MBR_COST = 15
TUNING_COST = 3 * BEAM_COST  # the length penalties that are usually tried

TEACHER_TIME_SHARE = 0.4  # of a budget in minutes: the most that a teacher may translate for
