"""The result of `mt.evaluate` as a table with footnotes, for the terminal and for the report."""

from collections.abc import Sequence
from typing import Any

from tabulate import simple_separated_format, tabulate

from mt.evaluation.scores import label_of
from mt.evaluation.significance import SIGNIFICANT_BELOW

COLUMN_OF_KEY = {"test": "Test set", "direction": "Direction"}  # a column is shown only if its values differ
TEXT_HANDLING = {
    "on": "on (sentence splitting, protected spans, case, closing signs)",
    "raw": "off (--raw)",
}


def as_text(result: dict[str, Any]) -> str:
    test_results = list(result["tests"].values()) if "tests" in result else [result]
    rows, footnotes = score_table(test_results)
    scores = _aligned(rows, gap="   ")
    notes = _aligned([[f"{label}:", text] for label, text in footnotes], gap=" ")
    return f"{scores}\n\n{notes}"


def _aligned(rows: list[list[str]], gap: str) -> str:
    # The cells are text already. Read as a number, a file called 1e3 would be printed as 1000.
    return tabulate(rows, tablefmt=simple_separated_format(gap), disable_numparse=True)


def score_table(test_results: Sequence[dict[str, Any]]) -> tuple[list[list[str]], list[tuple[str, str]]]:
    """Return the rows and footnotes for the results of some test sets. The first result sets the order of metrics."""
    results = [result for test_result in test_results for result in _direction_results(test_result)]
    metrics = list(results[0]["signatures"])
    varying = [key for key in COLUMN_OF_KEY if len({result[key] for result in results}) > 1]
    is_compared = len(results[0]["systems"]) > 1
    heading = [*(COLUMN_OF_KEY[key] for key in varying), "System"]
    for key, signature in results[0]["signatures"].items():
        heading.append(label_of(key, signature))
        if is_compared:
            heading.append("p")
    rows = [[*heading, "Length"]]
    for test_result in test_results:
        directions = _direction_results(test_result)
        means = {"test": directions[0]["test"], "direction": "Mean", "systems": test_result.get("means", [])}
        for result in [*directions, means]:
            labels = [result[key] for key in varying]
            rows += [labels + _cells(system, metrics, is_compared) for system in result["systems"]]
    return rows, _merged_footnotes(results, varying)


def _direction_results(test_result: dict[str, Any]) -> list[dict[str, Any]]:
    return list(test_result["directions"].values()) if "directions" in test_result else [test_result]


def _cells(system: dict[str, Any], metrics: list[str], is_compared: bool) -> list[str]:
    """Return a system's row. A mean over directions has only its name and its scores."""
    cells = [system["name"]]
    for key in metrics:
        margin = f" ± {system['margins'][key]:.2f}" if "margins" in system else ""
        cells.append(f"{system[key]:.2f}{margin}")
        if is_compared:
            cells.append(_p_value(system, key))
    if "length_ratio" in system:
        cells.append(f"{system['length_ratio']:.3f}")
    return cells


def _p_value(system: dict[str, Any], key: str) -> str:
    if not system.get("p_values"):
        return ""
    value = system["p_values"][key]
    star = "*" if value < SIGNIFICANT_BELOW else ""
    return f"{value:.3f}{star}"


def _merged_footnotes(results: list[dict[str, Any]], varying: list[str]) -> list[tuple[str, str]]:
    """Return each footnote once. A note that is true of only some results names them."""
    results_of_note: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for result in results:
        for note in _footnotes(result):
            results_of_note.setdefault(note, []).append(result)
    labels = list(dict.fromkeys(label for label, _ in results_of_note))
    notes = []
    for (label, text), noted_results in sorted(results_of_note.items(), key=lambda item: labels.index(item[0][0])):
        keys = [key for key in varying if COLUMN_OF_KEY[key] != label]  # a "Test set" note names its set already
        if keys and len(noted_results) < len(results):
            scope = ", ".join(" ".join(result[key] for key in keys) for result in noted_results)
            notes.append((label, f"{text} ({scope})"))
        else:
            notes.append((label, text))
    return notes


def _footnotes(result: dict[str, Any]) -> list[tuple[str, str]]:
    """Return the label and the text of each note on how the scores were computed."""
    count = result["sentences"]
    noun = "sentence" if count == 1 else "sentences"
    notes = [("Test set", f"{result['test']}, {count} {noun}")]
    if result["text_handling"]:
        precision = "" if result["quantize"] == "none" else f", {result['quantize']}"
        notes.append(("Decoding", f"{_describe_decoding(result['systems'])}, {result['engine']}{precision}"))
        notes.append(("Text handling", TEXT_HANDLING[result["text_handling"]]))
    for key, signature in result["signatures"].items():
        notes.append((label_of(key, signature), signature))
    bootstrap = result["bootstrap"]
    notes.append(("±", f"95% confidence interval ({bootstrap['resamples']} resamples, seed {bootstrap['seed']})"))
    if len(result["systems"]) > 1:
        notes.append(("p", f"paired bootstrap against the first system; * marks p < {SIGNIFICANT_BELOW}"))
    notes.append(("Length", "length of the translations, divided by length of the references"))
    return notes


def _describe_decoding(systems: list[dict[str, Any]]) -> str:
    """Describe how the models decode: once if they all agree, and otherwise for each model."""
    searches = [system["decoding"] for system in systems if system["decoding"]]
    if len(set(searches)) == 1:
        return searches[0]
    return "; ".join(searches)
