"""Asking the engine for a group of sentences, by beam search, sampling or MBR."""

import math
import zlib

from mt.decoding.hypothesis import Hypothesis
from mt.decoding.mbr import consensus
from mt.engines.engine import Engine
from mt.settings.decoding import DecodingOptions
from mt.tokenizers.base import Tokenizer
from mt.translation.assembly import Output

Source = tuple[int, ...]  # token ids

# A sentence's samples attend to each other's slots, so a few rows of this many are quicker than one row of all.
SAMPLES_IN_A_ROW = 8
KEY_RANGE = 2**32


def search(engine: Engine, sources: list[Source], options: DecodingOptions) -> list[list[Output]]:
    """The outputs for each source, best first."""
    tokenizer = engine.model.tokenizer
    # A sample depends on its sentence and the seed, and not on where in the input the sentence is.
    keys = [zlib.crc32(str(source).encode()) for source in sources]
    if not options.mbr:
        found = engine.search([list(source) for source in sources], options, keys)
        return [_outputs(hypotheses, tokenizer) for hypotheses in found]

    rows = math.ceil(options.mbr_samples / SAMPLES_IN_A_ROW)
    repeated = [list(source) for source in sources for _ in range(rows)]
    row_keys = [key + row * KEY_RANGE for key in keys for row in range(rows)]
    found = engine.search(repeated, options.for_mbr_samples(min(options.mbr_samples, SAMPLES_IN_A_ROW)), row_keys)
    ranked = []
    for start in range(0, len(found), rows):
        samples = [sample for row in found[start : start + rows] for sample in row]
        ranked.append(_by_consensus(samples, tokenizer)[: options.nbest])
    return ranked


def _outputs(hypotheses: list[Hypothesis], tokenizer: Tokenizer) -> list[Output]:
    return [Output(tokenizer.decode(ids), len(ids), score) for ids, score in hypotheses]


def _by_consensus(samples: list[Hypothesis], tokenizer: Tokenizer) -> list[Output]:
    """Each distinct text once. As in beam search, those that miss fewer placeholders rank first."""
    outputs = _outputs(samples, tokenizer)
    agreements = consensus([output.text for output in outputs])
    placeholders = set(tokenizer.placeholder_ids)
    carried = [sum(token in placeholders for token in sample.ids) for sample in samples]
    order = sorted(range(len(samples)), key=lambda index: (-carried[index], -agreements[index], -outputs[index].score))
    best_of_text: dict[str, Output] = {}
    for index in order:
        best_of_text.setdefault(outputs[index].text, outputs[index])
    return list(best_of_text.values())
