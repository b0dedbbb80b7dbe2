"""A random model with the size and layout of NLLB-200-distilled-600M, to measure speed and memory with no download."""

import json
from collections.abc import Iterable
from itertools import islice, product
from pathlib import Path
from string import ascii_lowercase

import torch
from tokenizers.trainers import BpeTrainer
from transformers import M2M100Config, M2M100ForConditionalGeneration, NllbTokenizer
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES

FIRST_PIECES = ["<s>", "<pad>", "</s>", "<unk>"]
LEARNT_PIECES = 8000
PIECES_BEFORE_LANGUAGES = 256_001
ROWS = 256_206  # as in the real model, the last two rows have no piece
POSITIONS = 1024


def build_large(folder: Path, lines: Iterable[str]) -> None:
    """Write the model, which takes 2.5 GB, and a tokenizer that is learnt from `lines`."""
    build_tokenizer(lines).save_pretrained(folder)
    config = M2M100Config(
        vocab_size=ROWS, max_position_embeddings=POSITIONS, d_model=1024, encoder_layers=12, decoder_layers=12,
        encoder_attention_heads=16, decoder_attention_heads=16, encoder_ffn_dim=4096, decoder_ffn_dim=4096,
        activation_function="relu", scale_embedding=True, dropout=0.1, attention_dropout=0.1, activation_dropout=0.0,
        encoder_layerdrop=0.0, decoder_layerdrop=0.0, bos_token_id=0, pad_token_id=1, eos_token_id=2,
        decoder_start_token_id=2,
    )  # fmt: skip
    torch.manual_seed(1)
    M2M100ForConditionalGeneration(config).save_pretrained(folder)


def build_tokenizer(lines: Iterable[str]) -> NllbTokenizer:
    learner = NllbTokenizer().backend_tokenizer
    trainer = BpeTrainer(vocab_size=LEARNT_PIECES, special_tokens=FIRST_PIECES, show_progress=False)
    learner.train_from_iterator(lines, trainer)
    learnt = json.loads(learner.to_str())["model"]
    pieces = sorted(learnt["vocab"], key=learnt["vocab"].get)
    # No merge makes a filler, so no text is ever encoded with one.
    made_up = ("▁" + "".join(letters) for letters in product(ascii_lowercase, repeat=4))
    fillers = (piece for piece in made_up if piece not in learnt["vocab"])
    pieces += islice(fillers, PIECES_BEFORE_LANGUAGES - len(pieces))
    pieces += [*FAIRSEQ_LANGUAGE_CODES, "<mask>"]
    vocabulary = {piece: index for index, piece in enumerate(pieces)}
    merges = [tuple(merge) for merge in learnt["merges"]]
    return NllbTokenizer(vocab=vocabulary, merges=merges, model_max_length=POSITIONS)
