"""Running a decoder on a CPU, which spends its time on arithmetic. So only the hypotheses that go on are computed.

Each step appends their keys and values to the cache. A hypothesis is the list of its ancestors' rows there.
"""

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn.functional import pad

from mt.fast.cpu_network import CpuNetwork, LayerState, Step
from mt.fast.indexed_attention import IndexedAttention, Table
from mt.fast.onednn import usual_rows
from mt.model.tokens import Tokens
from mt.storage.description import Architecture

ENCODED_TOKENS = 512  # at a time. More would only fall out of the processor's cache.
# The cache starts with room for hypotheses that are this much longer than their sources, and grows by this factor.
# Room for the longest allowed would be over twice as much, and the system is slow to provide fresh memory.
GROWTH = 1.5


class CpuDecoder:
    def __init__(self, network: CpuNetwork, config: Architecture, sentences: int, beam: int, steps: int) -> None:
        self._network = network
        self._config = config
        self._beam = beam
        self._ancestors = torch.empty(sentences, beam, steps, dtype=torch.int)

    def start(self, source: Tokens) -> None:
        self._position = 0
        self._source_rows, self._source_bias = _source_keys(source.is_real)
        lengths = source.is_real.sum(dim=1).tolist()
        self._memory = _Tables(self._config, rows=sum(lengths) + source.ids.size(1))
        for sentences in _in_parts(lengths):
            self._encode(Tokens(*(each[sentences, : max(lengths[sentences])] for each in source)))
        self._memory.finish()
        self._cache = _Tables(self._config, rows=int(GROWTH * self._beam * sum(lengths)))

    def log_probs(self, tokens: Tensor, places: Tensor) -> Tensor:
        count = len(places)
        rows = usual_rows(count)
        first_row = self._cache.used
        new_rows = self._cache.append(rows)
        ancestors = self._ancestors.flatten(0, 1)[:, : self._position + 1]
        ancestors[places, -1] = torch.arange(first_row, first_row + count, dtype=torch.int)

        places = torch.cat([places, places[:1].expand(rows - count)])
        sentences = places // self._beam
        heads = self._config.heads
        step = Step(
            position=torch.tensor([self._position]),
            self_attention=IndexedAttention(ancestors[places], self._cache.rows, heads),
            cross_attention=IndexedAttention(
                self._source_rows[sentences], self._memory.rows, heads, self._source_bias[sentences]
            ),
            layers=[
                LayerState(memory, cache, *new)
                for memory, cache, new in zip(self._memory.layers, self._cache.layers, new_rows, strict=True)
            ],
        )
        logits = self._network.logits(tokens.take(places), step)[:count]
        return torch.log_softmax(logits, dim=-1, out=logits)

    def advance(self, parents: Tensor) -> None:
        self._position += 1
        ancestors = self._ancestors[:, :, : self._position]
        ancestors.copy_(ancestors.gather(1, parents[:, :, None].expand_as(ancestors)))

    def keep(self, rows: Tensor) -> None:
        self._ancestors = self._ancestors[rows]
        self._source_rows = self._source_rows[rows]
        self._source_bias = self._source_bias[rows]

    def _encode(self, source: Tokens) -> None:
        """Encode some sentences, and append their keys and values to the memory."""
        key_rows, bias = _source_keys(source.is_real)
        sentences, positions = source.is_real.nonzero().unbind(dim=1)
        tokens = len(positions)
        rows = usual_rows(int(key_rows[-1, -1]) + 1)
        sentences, positions = (pad(each, (0, rows - tokens)) for each in (sentences, positions))
        attention = IndexedAttention(key_rows[sentences], rows, self._network.encoder_heads, bias[sentences])
        memory = self._network.memory(source.ids[sentences, positions], positions, attention)
        for (keys, values), (key, value) in zip(self._memory.append(tokens), memory, strict=True):
            keys.copy_(key[:tokens])
            values.copy_(value[:tokens])


class _Tables:
    """A table for each layer of the decoder, to which rows are appended."""

    def __init__(self, config: Architecture, rows: int) -> None:
        self._d_k = config.d_k
        self.used = 0
        self._hold(torch.empty(2 * config.decoder_layers, rows, config.heads * config.d_k))

    def append(self, rows: int) -> list[tuple[Tensor, Tensor]]:
        """Return the new rows of each layer's keys and values, which the caller fills."""
        start = self.used
        self.used += rows
        if self.used > self.rows:
            old = self._all
            self._hold(torch.empty(len(old), int(GROWTH * self.used), old.size(2)))
            self._all[:, :start] = old[:, :start]
        return _in_pairs(self._all[:, start : self.used])

    def finish(self) -> None:
        """Fill the rest, because a hidden key must hold numbers too."""
        self._all[:, self.used :] = 0

    def _hold(self, keys_and_values: Tensor) -> None:
        self._all = keys_and_values
        self.rows = keys_and_values.size(1)
        self.layers = [Table.of(keys, values, self._d_k) for keys, values in _in_pairs(keys_and_values)]


def _in_pairs(keys_and_values: Tensor) -> list[tuple[Tensor, Tensor]]:
    each = keys_and_values.unbind()
    return list(zip(each[::2], each[1::2], strict=True))


def _source_keys(is_real: Tensor) -> tuple[Tensor, Tensor]:
    """Return the rows of each sentence's keys, [sentences, keys], and the bias, [sentences, 1, keys], that hides some.

    The sentences' tokens follow one another without padding. A short sentence's hidden keys are the rows after it.
    """
    lengths = is_real.sum(dim=1, keepdim=True)
    rows = lengths.cumsum(dim=0) - lengths + torch.arange(is_real.size(1))
    return rows.int(), torch.where(is_real, 0.0, -torch.inf)[:, None]


def _in_parts(lengths: list[int]) -> Iterator[slice]:
    """Split the sentences into runs that are encoded together."""
    start = tokens = 0
    for index, length in enumerate(lengths):
        if tokens and tokens + length > ENCODED_TOKENS:
            yield slice(start, index)
            start, tokens = index, 0
        tokens += length
    yield slice(start, len(lengths))
