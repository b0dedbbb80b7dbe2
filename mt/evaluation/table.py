"""What `mt.evaluate` returns, as a table and its footnotes, for the terminal and the report alike."""

from typing import Any

from tabulate import simple_separated_format, tabulate

from mt.evaluation.scores import LABELS
from mt.evaluation.significance import SIGNIFICANT_BELOW

TEXT_HANDLING = {
    "on": "on (sentence splitting, protected spans, capitals)",
    "raw": "off (--raw)",
}


def as_text(result: dict[str, Any]) -> str:
    scores = _aligned(score_rows(result), gap="   ")
    note_rows = [[f"{label}:", text] for label, text in footnotes(result)]
    notes = _aligned(note_rows, gap=" ")
    return f"{scores}\n\n{notes}"


def score_rows(result: dict[str, Any]) -> list[list[str]]:
    """A heading, then a row for each system."""
    metrics = list(result["signatures"])
    compared = len(result["systems"]) > 1
    heading = ["System"]
    for key in metrics:
        heading.append(LABELS[key])
        if compared:
            heading.append("p")
    heading.append("Length")

    rows = [heading]
    for system in result["systems"]:
        row = [system["name"]]
        for key in metrics:
            row.append(f"{system[key]:.2f} ± {system['margins'][key]:.2f}")
            if compared:
                row.append(_p_value(system, key))
        row.append(f"{system['length_ratio']:.3f}")
        rows.append(row)
    return rows


def footnotes(result: dict[str, Any]) -> list[tuple[str, str]]:
    """How the scores came about, as labels and their text."""
    count = result["sentences"]
    noun = "sentence" if count == 1 else "sentences"
    notes = [("Test set", f"{result['test']}, {count} {noun}")]
    if result["text_handling"]:
        notes.append(("Decoding", f"beam {_beams(result['systems'])}, {result['engine']}"))
        notes.append(("Text handling", TEXT_HANDLING[result["text_handling"]]))
    for key, signature in result["signatures"].items():
        notes.append((LABELS[key], signature))
    bootstrap = result["bootstrap"]
    notes.append(("±", f"95% confidence interval ({bootstrap['resamples']} resamples, seed {bootstrap['seed']})"))
    if len(result["systems"]) > 1:
        notes.append(("p", f"paired bootstrap against the first system; * marks p < {SIGNIFICANT_BELOW}"))
    notes.append(("Length", "of the translations, over that of the references"))
    return notes


def _aligned(rows: list[list[str]], gap: str) -> str:
    # The cells are text already. Read as a number, a file called 1e3 would be printed as 1000.
    return tabulate(rows, tablefmt=simple_separated_format(gap), disable_numparse=True)


def _p_value(system: dict[str, Any], key: str) -> str:
    if system["p_values"] is None:
        return ""
    value = system["p_values"][key]
    star = "*" if value < SIGNIFICANT_BELOW else ""
    return f"{value:.3f}{star}"


def _beams(systems: list[dict[str, Any]]) -> str:
    """The models' beam width, or each model's where they differ."""
    beams = [str(system["beam"]) for system in systems if system["beam"]]
    if len(set(beams)) == 1:
        return beams[0]
    return ", ".join(beams)
