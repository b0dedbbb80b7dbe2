"""What `mt.evaluate` returns, as a table and its footnotes, for the terminal and the report alike."""

from typing import Any

from tabulate import simple_separated_format, tabulate

from mt.evaluation.scores import label_of
from mt.evaluation.significance import SIGNIFICANT_BELOW

TEXT_HANDLING = {
    "on": "on (sentence splitting, protected spans, capitals)",
    "raw": "off (--raw)",
}


def as_text(result: dict[str, Any]) -> str:
    if "directions" in result:
        return _directions_as_text(result)
    return _with_notes(score_rows(result), footnotes(result))


def _directions_as_text(result: dict[str, Any]) -> str:
    """One table. Each direction's metrics stand in the first one's order."""
    first = next(iter(result["directions"].values()))
    metrics = list(first["signatures"])
    rows = [["Direction", *score_rows(first)[0]]]
    directions_of_note: dict[tuple[str, str], list[str]] = {}
    for direction, own in result["directions"].items():
        ordered = own | {"signatures": {key: own["signatures"][key] for key in metrics}}
        rows += [[direction, *row] for row in score_rows(ordered)[1:]]
        for note in footnotes(ordered):
            directions_of_note.setdefault(note, []).append(direction)
    no_p_value = [""] if len(first["systems"]) > 1 else []
    for mean in result["means"]:
        rows.append(["Mean", mean["name"], *(cell for key in metrics for cell in [f"{mean[key]:.2f}", *no_p_value])])

    labels = list(dict.fromkeys(label for label, _ in directions_of_note))
    notes = []
    for (label, text), directions in sorted(directions_of_note.items(), key=lambda item: labels.index(item[0][0])):
        is_shared = len(directions) == len(result["directions"])
        notes.append((label, text if is_shared else f"{text} ({', '.join(directions)})"))
    return _with_notes(rows, notes)


def _with_notes(rows: list[list[str]], labelled: list[tuple[str, str]]) -> str:
    scores = _aligned(rows, gap="   ")
    note_rows = [[f"{label}:", text] for label, text in labelled]
    notes = _aligned(note_rows, gap=" ")
    return f"{scores}\n\n{notes}"


def score_rows(result: dict[str, Any]) -> list[list[str]]:
    """A heading, then a row for each system."""
    metrics = list(result["signatures"])
    compared = len(result["systems"]) > 1
    heading = ["System"]
    for key in metrics:
        heading.append(label_of(key, result["signatures"][key]))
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
        notes.append(("Decoding", f"{_searches(result['systems'])}, {result['engine']}"))
        notes.append(("Text handling", TEXT_HANDLING[result["text_handling"]]))
    for key, signature in result["signatures"].items():
        notes.append((label_of(key, signature), signature))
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


def _searches(systems: list[dict[str, Any]]) -> str:
    """How the models decode, or how each does where they differ."""
    searches = [system["decoding"] for system in systems if system["decoding"]]
    if len(set(searches)) == 1:
        return searches[0]
    return "; ".join(searches)
