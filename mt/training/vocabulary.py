"""Growing a vocabulary for a run: language tokens, markers, and the letters that a parent cannot spell."""

from collections import Counter
from collections.abc import Mapping
from itertools import chain

import torch
from torch import Tensor

from mt.console import say
from mt.corpus.corpus import Corpora
from mt.errors import MtError
from mt.formats.notices import listed
from mt.pretrained.config import PretrainedConfig
from mt.settings.schema import Settings
from mt.storage.description import Architecture
from mt.storage.model import Model
from mt.storage.weights import Weights, stored_weights
from mt.text.direction import SOURCE, TARGET, Direction, codes_of
from mt.tokenizers.base import SYNTHETIC, Tokenizer
from mt.tokenizers.placeholders import taught_placeholders
from mt.training.mixture import trained_directions

# The embedding of a new piece starts near the mean of all embeddings, so that it is never the most likely piece.
# Noise of this share of their standard deviation makes the new pieces differ from each other.
NEW_PIECE_SPREAD = 0.5
SHOWN_LETTERS = 20
# The stored names of the tensors that have an entry for each piece. In the last, the pieces are the columns.
BY_PIECE = ("embeddings.", "output_bias", "shared.weight", "embed_tokens.weight", "lm_head.weight", "final_logits_bias")


def grown_vocabulary(tokenizer: Tokenizer, corpora: Corpora, related: Mapping[str, str]) -> Tokenizer:
    """Return the tokenizer with all that the run needs. It is the same object if nothing is missing."""
    if not tokenizer.has_every_byte:
        tokenizer = _with_letters(tokenizer, corpora)
    if corpora.is_back_translated:
        tokenizer = tokenizer.with_markers([SYNTHETIC])
    return tokenizer.with_directions(trained_directions(corpora), related)


def _with_letters(tokenizer: Tokenizer, corpora: Corpora) -> Tokenizer:
    words: tuple[Counter[str], Counter[str]] = (Counter(), Counter())  # for each side
    for direction in trained_directions(corpora):
        for source, target in chain(corpora.pairs(direction), corpora.finishing(direction)):
            words[SOURCE].update(tokenizer.split_tag(source)[1].split(" "))
            words[TARGET].update(target.split(" "))
    for text in corpora.monolingual:
        for line in text.lines():
            words[SOURCE].update(line.split(" "))  # A model reads this text first, and only then may it write it.
            words[corpora.mono_side].update(line.split(" "))
    own_letters = {letter for counts in words for word in counts for letter in word}
    for counts in words:  # Training puts placeholders into some pairs.
        counts.update(taught_placeholders(tokenizer.placeholders))
    grown = tokenizer.with_words(*words)
    letters = [piece for piece in grown.pieces if piece in own_letters and piece not in tokenizer.ids]
    if letters:
        shown = " ".join(letter if letter.isprintable() else ascii(letter) for letter in letters[:SHOWN_LETTERS])
        more = " ..." if len(letters) > SHOWN_LETTERS else ""
        say(
            f"The parent cannot spell {shown}{more}, so its vocabulary grows from {len(tokenizer):,} to {len(grown):,}."
        )
    return grown


def related_languages(settings: Settings, parent: Model | None, directions: list[Direction]) -> dict[str, str]:
    """Return the parent's language that each new language starts from: the user's choice, or else a close relative."""
    given = settings.training.related_by_code
    if parent is None:
        if given:
            raise MtError("training.related names a language of a parent model, and there is none. Add --init-from.")
        return {}
    codes = codes_of(directions)
    tokenizer = parent.tokenizer
    for new, known in given.items():
        if new not in codes:
            raise MtError(
                f"training.related names '{new}', which this run does not train. Use one of: {listed(codes)}."
            )
        tokenizer.require_known(Direction(known, known))
        if tokenizer.tags and not tokenizer.language_token(known):
            raise MtError(
                f"The parent has no tag for '{known}'. Give training.related one of: {listed(list(tokenizer.tags))}."
            )
    relatives = {code: tokenizer.default_relative(code) for code in codes if not tokenizer.language_token(code)}
    return {code: relative for code, relative in relatives.items() if relative} | given


def report_new_languages(
    parent: Model, tokenizer: Tokenizer, directions: list[Direction], related: Mapping[str, str]
) -> None:
    for code in codes_of(directions):
        token = tokenizer.language_token(code)
        if token and token not in parent.tokenizer.ids and _language_ids(parent.tokenizer):
            start = _relative_token(parent.tokenizer, code, related) or "the mean of its languages"
            say(
                f"The parent has no token for {code}. The new {token} starts from {start}. "
                f"To name a related language, add --set training.related={code}=CODE."
            )


def config_with_vocabulary(parent: Model, tokenizer: Tokenizer) -> Architecture:
    architecture = parent.description.architecture
    if isinstance(architecture, PretrainedConfig):
        return architecture.with_vocab_size(len(tokenizer))
    return architecture.model_copy(update={"vocab_size": len(tokenizer), "pad_id": tokenizer.pad_id})


def weights_with_vocabulary(
    parent: Model, tokenizer: Tokenizer, codes: list[str], related: Mapping[str, str]
) -> Weights:
    """Return the parent's weights, with an embedding for each piece that `tokenizer` adds."""
    weights = stored_weights(parent.network)
    old = parent.tokenizer
    if tokenizer.pieces == old.pieces:
        return weights
    rows = torch.tensor([old.ids.get(piece, -1) for piece in tokenizer.pieces])
    starts = {}  # For a new language's token, these are the ids of the tokens whose mean it starts from.
    for code in codes:
        token = tokenizer.language_token(code)
        relative = _relative_token(old, code, related)
        if token and token not in old.ids and (ids := [old.ids[relative]] if relative else _language_ids(old)):
            starts[tokenizer.ids[token]] = ids
    for name, tensor in weights.items():
        if name == BY_PIECE[-1]:
            weights[name] = _grown(tensor[0], rows, starts)[None]
        elif name.startswith(BY_PIECE) or name.endswith(BY_PIECE):
            weights[name] = _grown(tensor, rows, starts)
    return weights


def _grown(old: Tensor, rows: Tensor, starts: Mapping[int, list[int]]) -> Tensor:
    """Return the old rows in their new order. Where `rows` is -1, a row is new."""
    grown = old[rows]
    is_new = rows < 0
    noise = NEW_PIECE_SPREAD * torch.randn(grown[is_new].shape, generator=torch.Generator().manual_seed(0))
    grown[is_new] = old.mean(dim=0) + old.std(dim=0) * noise
    for number, ids in starts.items():
        grown[number] = old[ids].mean(dim=0)
    return grown


def _relative_token(tokenizer: Tokenizer, code: str, related: Mapping[str, str]) -> str | None:
    """Return the token of the language's relative, or the token that it would have shared with another variety."""
    return tokenizer.language_token(related.get(code, code))


def _language_ids(tokenizer: Tokenizer) -> list[int]:
    return [tokenizer.ids[token] for token in (*tokenizer.language_tokens, *tokenizer.tags.values())]
