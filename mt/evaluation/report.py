"""One self-contained HTML page: the scores, BLEU by length, and sentences worth reading."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sacrebleu.metrics import CHRF

from mt.evaluation.bootstrap import Measurement
from mt.evaluation.inputs import Sentences
from mt.evaluation.markup import Side, as_html, mark_differences
from mt.evaluation.scores import LABELS, Scorer
from mt.evaluation.summary import footnotes, score_rows

SHOWN = 10  # sentences in each list
LENGTH_GROUPS = 5
COLOURS = 6
STYLE = """
:root { color-scheme: light dark; --faint: #667085; --line: #d8dce3; --extra: #ffdcd2; --missing: #ccefd9 }
@media (prefers-color-scheme: dark) {
  :root { --faint: #9aa4b5; --line: #3a4150; --extra: #6b2f22; --missing: #1d5436 }
}
body { font: 16px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.6rem } h2 { font-size: 1.25rem; margin: 2.2rem 0 .6rem } h3, dd, td { overflow-wrap: anywhere }
summary { font-weight: 600; cursor: pointer; margin: .8rem 0 .3rem }
.wide { overflow-x: auto } table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: .3rem 1.4rem .3rem 0; border-bottom: 1px solid var(--line); vertical-align: top }
th, .scores td + td, .lengths td { white-space: nowrap } .scores td { min-width: 4em }
.lengths { width: 100% } .lengths td:last-child { width: 100%; padding-right: 3.5em }
.bar, .key { display: inline-block; height: .8em; margin-right: .5em; border-radius: 2px } .key { width: .8em }
.legend span + span { margin-left: 1.2em }
.c0 { background: #0072b2 } .c1 { background: #e69f00 } .c2 { background: #009e73 }
.c3 { background: #cc79a7 } .c4 { background: #56b4e9 } .c5 { background: #d55e00 }
dl { display: grid; grid-template-columns: 7.5rem minmax(0, 1fr); gap: .25rem .8rem; align-items: baseline }
dt, .note, .notes { color: var(--faint); font-size: .9rem } dd { margin: 0 }
article { border-top: 1px solid var(--line); padding: .5rem 0; break-inside: avoid } article :is(p, dl) { margin: 0 }
article dd { white-space: pre-wrap; unicode-bidi: isolate } dd:empty::before { content: "(empty)"; opacity: .6 }
mark { color: inherit; border-radius: 2px } .missing { background: var(--missing) }
.extra { background: var(--extra); text-decoration: underline dotted; text-underline-offset: .25em }
"""


class Scored(NamedTuple):
    name: str
    lines: list[str]
    measurements: dict[str, Measurement]


def render_report(result: dict[str, Any], sentences: Sentences, systems: Sequence[Scored], scorer: Scorer) -> str:
    title = f"Evaluation on {as_html(sentences.name)}"
    notes = "".join(f"<dt>{as_html(label)}</dt><dd>{as_html(text)}</dd>" for label, text in footnotes(result))
    examples = Examples(sentences, scorer.chrf)
    parts = [
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">',
        # A second guard behind the escaping: the page may run nothing and fetch nothing.
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">""",
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{title}</title><style>{STYLE}</style></head><body><h1>Evaluation</h1>",
        f"<p>{as_html(scorer.notice)}</p>" if scorer.notice else "",
        _table("scores", [map(as_html, row) for row in score_rows(result)]),
        f'<dl class="notes">{notes}</dl>',
        _by_length(sentences, systems, scorer),
        '<h2>Sentences</h2><p>Ranked by their own chrF. Marked: <mark class="extra">only in the '
        'translation</mark>, <mark class="missing">only in the closest reference</mark>.</p>',
        *(examples.of(system, systems[0]) for system in systems),
        "</body></html>\n",
    ]
    return "\n".join(parts)


def _table(kind: str, rows: Sequence[Iterable[str]]) -> str:
    heading = "".join(f"<th>{cell}</th>" for cell in rows[0])
    body = "\n".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows[1:])
    return f'<div class="wide"><table class="{kind}"><tr>{heading}</tr>\n{body}</table></div>'


def length_groups(lengths: Sequence[int]) -> list[list[int]]:
    """Sentence numbers, shortest first, in groups of about one size. Equal lengths share a group."""
    ordered = sorted(lengths)
    starts = sorted({ordered[len(ordered) * part // LENGTH_GROUPS] for part in range(LENGTH_GROUPS)})
    groups: list[list[int]] = [[] for _ in starts]
    for number, length in enumerate(lengths):
        groups[bisect_right(starts, length) - 1].append(number)
    return groups


def _by_length(sentences: Sentences, systems: Sequence[Scored], scorer: Scorer) -> str:
    if scorer.lead == "bleu":
        unit, lengths = "Tokens", [len(scorer.bleu.tokenizer(line).split()) for line in sentences.references[0]]
    else:
        unit, lengths = "Characters", [len(line) for line in sentences.references[0]]
    groups = length_groups(lengths)
    scores = [[system.measurements[scorer.lead].score_of(group) for system in systems] for group in groups]
    highest = max(map(max, scores)) or 1
    rows = [[f"{unit} in the reference", "Sentences", LABELS[scorer.lead]]]
    for group, row in zip(groups, scores, strict=True):
        shortest, longest = min(lengths[number] for number in group), max(lengths[number] for number in group)
        bars = "".join(
            f'<div><i class="bar c{at % COLOURS}" style="width: {score / highest:.1%}"></i>{score:.1f}</div>'
            for at, score in enumerate(row)
        )
        rows.append([f"{shortest}–{longest}" if shortest < longest else str(shortest), str(len(group)), bars])
    keys = " ".join(
        f'<span><i class="key c{at % COLOURS}"></i><bdi>{as_html(system.name)}</bdi></span>'
        for at, system in enumerate(systems)
    )
    legend = f'<p class="legend">{keys}</p>' if len(systems) > 1 else ""
    return f"<h2>{LABELS[scorer.lead]} by sentence length</h2>{legend}{_table('lengths', rows)}"


class Examples:
    """Each system's best and worst sentences, and those that differ most from the first system's."""

    def __init__(self, sentences: Sentences, chrf: CHRF) -> None:
        self._sentences, self._chrf = sentences, chrf
        self._source = Side(sentences.source_lang, sentences.sources or [])
        self._target = Side(sentences.target_lang, sentences.references[0])

    def of(self, system: Scored, first: Scored) -> str:
        references = self._sentences.references
        numbers = [
            number for number in range(len(self._sentences)) if any(lines[number].strip() for lines in references)
        ]
        # Among equal scores, the longer sentence is the more telling.
        ranked = sorted(numbers, key=lambda number: (-_chrf(system, number), -len(system.lines[number])))
        best = ranked[: min(SHOWN, (len(ranked) + 1) // 2)]
        worst = ranked[len(best) :][::-1][:SHOWN]
        parts = [self._list("Best", best, system), self._list("Worst", worst, system)]
        if system is not first:
            gains = {number: _chrf(system, number) - _chrf(first, number) for number in numbers}
            ranked = sorted(numbers, key=gains.__getitem__)
            better = [number for number in ranked[::-1][:SHOWN] if gains[number] > 0]
            worse = [number for number in ranked[:SHOWN] if gains[number] < 0]
            parts.append(self._list("Largest gains over the first system", better, system, first))
            parts.append(self._list("Largest losses against the first system", worse, system, first))
        return f"<section><h3><bdi>{as_html(system.name)}</bdi></h3>{''.join(parts)}</section>"

    def _list(self, title: str, numbers: Sequence[int], system: Scored, first: Scored | None = None) -> str:
        articles = "\n".join(self._sentence(number, system, first) for number in numbers)
        return f"<details open><summary>{title}</summary>\n{articles}</details>" if numbers else ""

    def _sentence(self, number: int, system: Scored, first: Scored | None) -> str:
        sources, target, translation = self._sentences.sources, self._target, system.lines[number]
        references = [lines[number] for lines in self._sentences.references]
        closest = max(references, key=lambda line: self._chrf.sentence_score(translation, [line]).score)
        marked_translation, marked_reference = mark_differences(translation, closest)
        rows = [self._source.row("Source", sources[number])] if sources else []
        if translation != closest:
            rows.append(target.row("Reference", closest, marked_reference))
        rows.append(target.row("Translation", translation, marked_translation))
        score = f"chrF {_chrf(system, number):.1f}" + (", the same as the reference" if translation == closest else "")
        if first:
            before = first.lines[number]
            rows.append(target.row("First system", before, mark_differences(before, closest)[0]))
            score += f"; the first system has {_chrf(first, number):.1f}"
        return f'<article><p class="note">Sentence {number + 1}: {score}</p><dl>{"".join(rows)}</dl></article>'


def _chrf(system: Scored, number: int) -> float:
    return system.measurements["chrf"].score_of([number])
