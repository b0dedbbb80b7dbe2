"""Asking the engine for a group of sentences, by beam search, sampling or MBR."""

import math
import zlib

from mt.decoding.hypothesis import Hypothesis, Rules
from mt.decoding.mbr import consensus
from mt.engines.engine import Engine
from mt.settings.decoding import DecodingOptions
from mt.text.repetition import has_own_loop
from mt.tokenizers.base import Tokenizer
from mt.translation.combinations import Output

Ids = tuple[int, ...]  # of a source

# The samples of a row share an encoding, but run until the longest ends. This many is the quickest on a CPU.
SAMPLES_IN_A_ROW = 4
KEY_RANGE = 2**32


def search(engine: Engine, sources: list[Ids], options: DecodingOptions, rules: Rules) -> list[list[Output]]:
    """The outputs for each source, best first."""
    tokenizer = engine.model.tokenizer
    # A sample depends on its sentence and the seed, and not on where in the input the sentence is.
    keys = [zlib.crc32(str(source).encode()) for source in sources]
    if not options.mbr:
        found = engine.search([list(source) for source in sources], options, keys, rules)
        return [_outputs(hypotheses, tokenizer) for hypotheses in found]

    rows = math.ceil(options.mbr_samples / SAMPLES_IN_A_ROW)
    repeated = [list(source) for source in sources for _ in range(rows)]
    row_keys = [key + row * KEY_RANGE for key in keys for row in range(rows)]
    sampling = options.for_mbr_samples(min(options.mbr_samples, SAMPLES_IN_A_ROW))
    found = engine.search(repeated, sampling, row_keys, rules)
    ranked = []
    for source, start in zip(sources, range(0, len(found), rows), strict=True):
        samples = [sample for row in found[start : start + rows] for sample in row]
        ranked.append(_by_consensus(samples[: options.mbr_samples], source, tokenizer)[: options.nbest])
    return ranked


def _outputs(hypotheses: list[Hypothesis], tokenizer: Tokenizer) -> list[Output]:
    return [Output(tokenizer.decode(ids), len(ids), score) for ids, score in hypotheses]


def _by_consensus(samples: list[Hypothesis], source: Ids, tokenizer: Tokenizer) -> list[Output]:
    """Each distinct text once. As in beam search, those that miss fewer placeholders rank first."""
    outputs = _outputs(samples, tokenizer)
    agreements = consensus([output.text for output in outputs])
    placeholders = set(tokenizer.placeholder_ids)
    source_text = tokenizer.decode(source)

    def rank(index: int) -> tuple[int, bool, float, float]:
        output = outputs[index]
        carried = sum(token in placeholders for token in samples[index].ids)
        is_sound = not has_own_loop(output.text, source_text)  # chrF weighs recall, and so hardly minds a loop
        return carried, is_sound, agreements[index], output.score

    order = sorted(range(len(samples)), key=rank, reverse=True)
    best_of_text: dict[str, Output] = {}
    for index in order:
        best_of_text.setdefault(outputs[index].text, outputs[index])
    return list(best_of_text.values())
