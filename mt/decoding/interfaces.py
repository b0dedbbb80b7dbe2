"""The two parts that a search is handed."""

from typing import NamedTuple, Protocol

from torch import Tensor

from mt.model.tokens import Tokens


class StepDecoder(Protocol):
    """Runs a model on one more token of each hypothesis."""

    def start(self, source: Tokens) -> None:
        """Begin a batch of sentences."""

    def log_probs(self, tokens: Tensor) -> Tensor:
        """[sentences, beam] newest tokens -> [sentences, beam, vocabulary]. The caller may change the result."""

    def advance(self, parents: Tensor) -> None:
        """Each hypothesis of the next step continues the one at `parents`: [sentences, beam]."""

    def keep(self, rows: Tensor) -> None:
        """Go on with the sentences in `rows` alone, in that order."""


class Choice(NamedTuple):
    """One step of every hypothesis. Each tensor is [sentences, beam]."""

    scores: Tensor  # the log-probability of each hypothesis that goes on; -inf marks an empty place
    parents: Tensor  # the hypothesis that it continues
    tokens: Tensor  # the token that it adds
    ends: Tensor  # for each old hypothesis, whether it also ends here


class Strategy(Protocol):
    """Chooses how hypotheses go on."""

    def start(self, scores: Tensor) -> None:
        """Set the scores, [sentences, beam], that the empty hypotheses have."""

    def choose(self, scores: Tensor, log_probs: Tensor, position: Tensor, sentences: Tensor) -> Choice:
        """`position` counts the steps taken, and `sentences` says which of the batch each row is."""
