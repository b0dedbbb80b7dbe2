"""The result of an evaluation as a table and its footnotes, for the terminal and the report alike."""

from typing import Any

from mt.evaluation.bootstrap import SIGNIFICANT_BELOW
from mt.evaluation.scores import LABELS

HANDLING = {
    "on": "on (sentence splitting, protected spans, capitals)",
    "raw": "off (--raw)",
}


def score_rows(result: dict[str, Any]) -> list[list[str]]:
    """A heading, then a row for each system."""
    compared = len(result["systems"]) > 1
    heading = ["System"]
    for key in result["signatures"]:
        heading += [LABELS[key], "p"] if compared else [LABELS[key]]
    rows = [[*heading, "Length"]]
    for system in result["systems"]:
        row = [system["name"]]
        for key in result["signatures"]:
            row.append(f"{system[key]:.2f} ± {system['margins'][key]:.2f}")
            if compared:
                row.append(_p_value(system["p_values"][key]) if system["p_values"] else "")
        rows.append([*row, f"{system['length_ratio']:.3f}"])
    return rows


def _p_value(value: float) -> str:
    return f"{value:.3f}" + ("*" if value < SIGNIFICANT_BELOW else "")


def footnotes(result: dict[str, Any]) -> list[tuple[str, str]]:
    """How the scores came about, as labels and their text."""
    systems, bootstrap = result["systems"], result["bootstrap"]
    count = result["sentences"]
    notes = [("Test set", f"{result['test']}, {count} {'sentence' if count == 1 else 'sentences'}")]
    if result["text_handling"]:
        beams = [str(system["beam"]) for system in systems if system["beam"]]
        notes.append(("Decoding", f"beam {beams[0] if len(set(beams)) == 1 else ', '.join(beams)}, {result['engine']}"))
        notes.append(("Text handling", HANDLING[result["text_handling"]]))
    notes += [(LABELS[key], signature) for key, signature in result["signatures"].items()]
    notes.append(("±", f"95% confidence interval ({bootstrap['resamples']} resamples, seed {bootstrap['seed']})"))
    if len(systems) > 1:
        notes.append(("p", f"paired bootstrap against the first system; * marks p < {SIGNIFICANT_BELOW}"))
    notes.append(("Length", "of the translations, over that of the references"))
    return notes


def as_text(result: dict[str, Any]) -> str:
    rows, notes = score_rows(result), footnotes(result)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = ["   ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in rows]
    width = max(len(label) for label, _ in notes) + 1
    return "\n".join([*table, "", *(f"{label + ':':{width}} {text}" for label, text in notes)])
