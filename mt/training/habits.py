"""How a corpus is written, from a sample of its tokens. Translating needs to know what the model will be used to."""

import numpy as np

from mt.console import say, warn
from mt.storage.model import Model
from mt.text.direction import SOURCE, TARGET
from mt.text.typography import without_rare_forms
from mt.tokenizers.base import Tokenizer
from mt.training.mixture import Mixture
from mt.translation.alphabet import Alphabet

FEWEST_DOUBLINGS = 5  # of a piece. Fewer may be slips of the pen.
MOST_UNKNOWN_SHARE = 0.005  # of the tokens, which is about one in every tenth sentence


class Habits:
    def __init__(self, mixture: Mixture, tokenizer: Tokenizer, parent: Model | None) -> None:
        self._tokenizer = tokenizer
        self._parent = parent
        self._sources = mixture.sample(SOURCE)
        self._targets = mixture.sample(TARGET)

    def source_characters(self) -> str:
        text = self._tokenizer.decode(self._sources.tolist())
        counts = np.bincount(np.frombuffer(text.encode("utf-32-le"), "<u4"))
        characters = set(without_rare_forms({chr(point): int(counts[point]) for point in counts.nonzero()[0]}))
        if self._parent:
            inherited = {*"".join(self._parent.tokenizer.pieces), *(self._parent.description.source_characters or "")}
            characters.update(filter(Alphabet(self._parent, "").knows, inherited))
        return "".join(sorted(characters))

    def doubled_pieces(self) -> list[str]:
        later = self._targets[1:]
        counts = np.bincount(later[later == self._targets[:-1]])
        ids = self._tokenizer.word_ids.intersection(np.flatnonzero(counts >= FEWEST_DOUBLINGS).tolist())
        inherited = self._parent.doubled_pieces if self._parent else []
        return sorted({*(self._tokenizer.pieces[number] for number in ids), *inherited})

    def report_unknown_pieces(self) -> None:
        """Only MarianMT's vocabulary has text that it cannot spell."""
        source = float(np.mean(self._sources == self._tokenizer.unk_id))
        target = float(np.mean(self._targets == self._tokenizer.unk_id))
        found = (
            f"The parent's vocabulary makes <unk> of {source:.2%} of the source and {target:.2%} of the target tokens."
        )
        if max(source, target) > MOST_UNKNOWN_SHARE:
            warn(f"{found} The model can neither read nor write that text. Choose a parent that knows these letters.")
        elif not self._tokenizer.placeholder_ids:
            say(found)
