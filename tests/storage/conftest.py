"""Small MarianMT models, built and saved by `transformers` in the layout of the published OPUS-MT models."""

import io
import json
import random
import warnings

import pytest
import sentencepiece
import torch
from helpers import sample_lines

from mt.decoding.hypothesis import output_limit


def _sentencepiece(lines):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines), model_writer=model, vocab_size=150, hard_vocab_limit=False,
        character_coverage=1.0, num_threads=1, minloglevel=2,
    )  # fmt: skip
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return model.getvalue(), processor.id_to_piece(list(range(3, len(processor))))


class Stock:
    """A MarianMT folder as stock `transformers` runs it."""

    def __init__(self, folder):
        from transformers import MarianMTModel, MarianTokenizer

        self.model, self.report = MarianMTModel.from_pretrained(folder, dtype=torch.float32, output_loading_info=True)
        with warnings.catch_warnings(action="ignore"):  # it recommends a package that it never calls
            self.tokenizer = MarianTokenizer.from_pretrained(folder)

    @torch.no_grad()
    def logit_gap(self, ours):
        """The largest difference from our model's logits, on a padded batch."""
        from mt.model.tokens import Tokens

        pad, draw = ours.config.pad_id, random.Random(0)
        source = Tokens.padded([[*draw.choices(range(1, pad), k=size), 0] for size in (30, 4, 11)])
        target = Tokens.padded([[pad, *draw.choices(range(1, pad), k=size)] for size in (7, 25, 1)])
        theirs = self.model(input_ids=source.ids, attention_mask=source.pairs, decoder_input_ids=target.ids).logits
        return (ours.logits(ours(source, target)) - theirs)[target.pairs > 0].abs().max()

    def greedy(self, text, **options):
        """The ids between the start and the end mark."""
        source = self.tokenizer(text, return_tensors="pt")
        limit = output_limit(source.input_ids.size(1) - 1, self.model.config.max_position_embeddings)
        return self.model.generate(**source, num_beams=1, max_length=limit + 1, **options)[0, 1:-1].tolist()


@pytest.fixture(scope="session")
def stock():
    return Stock


@pytest.fixture(scope="session")
def sentences():
    return [*sample_lines("valid.en")[:8], "dog", "Zwölf 猫, привет!"]


@pytest.fixture(scope="session")
def build_marian():
    source, source_pieces = _sentencepiece([*sample_lines("valid.en"), "привет 猫 ok"])
    target, target_pieces = _sentencepiece([*sample_lines("valid.de"), "مرحبا 犬"])
    pieces = sorted({*source_pieces, *target_pieces} - {"т"})  # as in OPUS-MT, a rare piece may have no id
    random.Random(0).shuffle(pieces)

    def build(folder, tags=(), languages=("en", "de"), **settings):
        from transformers import MarianConfig, MarianMTModel

        vocabulary = {piece: number for number, piece in enumerate(["</s>", "<unk>", *tags, *pieces, "<pad>"])}
        pad = vocabulary["<pad>"]
        config = {
            "vocab_size": pad + 1, "pad_token_id": pad, "decoder_start_token_id": pad, "d_model": 16,
            "encoder_layers": 2, "decoder_layers": 1, "encoder_attention_heads": 2, "decoder_attention_heads": 2,
            "encoder_ffn_dim": 24, "decoder_ffn_dim": 24, "max_position_embeddings": 64,
            "activation_function": "swish", "scale_embedding": True,
        }  # fmt: skip
        torch.manual_seed(0)
        model = MarianMTModel(MarianConfig(**config | settings))
        with torch.no_grad():
            for name, parameter in model.named_parameters():
                if "embed_positions" not in name:
                    parameter += (0.1 if "norm" in name else 0.4) * torch.randn_like(parameter)
            model.final_logits_bias.normal_()[0, 0] = 3  # so that some translations end by themselves
        model.generation_config.update(num_beams=4, bad_words_ids=[[pad]])
        model.save_pretrained(folder)
        (folder / "source.spm").write_bytes(source)
        (folder / "target.spm").write_bytes(target)
        (folder / "vocab.json").write_text(json.dumps(vocabulary))
        stated = dict(zip(("source_lang", "target_lang"), languages, strict=False))
        (folder / "tokenizer_config.json").write_text(json.dumps(stated))
        return folder

    return build


@pytest.fixture(scope="session")
def marian(build_marian, tmp_path_factory):
    return build_marian(tmp_path_factory.mktemp("marian"))


@pytest.fixture(scope="session")
def multilingual(build_marian, tmp_path_factory):
    tags = [">>nld<<", ">>deu<<", ">>cmn_Hant<<", ">>cmn_Hans<<"]
    return build_marian(tmp_path_factory.mktemp("multilingual"), tags, ("en", "mul"))
