"""Small random translation models in the layouts of the published ones, and how stock `transformers` runs them.

The JSON files are written by hand, because the published ones are older than the installed library and differ from
what it would save.
"""

import io
import json
import random
import string
import warnings
from functools import cache, partial
from pathlib import Path

import sentencepiece
import torch
from helpers import sample_lines
from safetensors.torch import save_file
from sentencepiece.sentencepiece_model_pb2 import ModelProto
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

from mt.decoding.hypothesis import output_limit
from mt.text.direction import Direction

SENTENCES = ("A dog runs.", "Hi", "Two men sleep here!")
PIECES = 250
POSITIONS = 128
ALPHABET = string.ascii_letters + string.digits + ".,;:!?'\"()[]-/%&+=*#@$_äöüÄÖÜßé"
UNKNOWN = str.maketrans("", "", "č{}<>")  # kept out of every vocabulary, so that tests have unknown characters
ENDING_SHARE = 0.08  # how often the end mark is the likeliest token: some translations end early, and some run on
QUERY_GAINS = {"q": 0.6, "q_proj": 3}  # for sharp attention; T5, whose layer is "q", does not scale its scores
LANGUAGE_NAMES = {"en": "English", "de": "German", "fr": "French", "ro": "Romanian"}
MARKS = {"eos_token": "</s>", "unk_token": "<unk>", "pad_token": "<pad>"}
FAIRSEQ_MARKS = MARKS | {"bos_token": "<s>", "sep_token": "</s>"}
FAIRSEQ_FIRST = ["<s>", "<pad>", "</s>", "<unk>"]
T5_IDS = {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}
T5 = {
    "model_type": "t5", "architectures": ["T5ForConditionalGeneration"], "is_encoder_decoder": True, "d_model": 32,
    "d_kv": 12, "d_ff": 48, "num_heads": 2, "num_layers": 2, "dropout_rate": 0.1, "pad_token_id": 0, "eos_token_id": 1,
    "decoder_start_token_id": 0,
}  # fmt: skip
GATED_T5 = T5 | {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False, "num_decoder_layers": 2}
FAIRSEQ = {
    "is_encoder_decoder": True, "d_model": 32, "encoder_layers": 2, "decoder_layers": 2, "encoder_attention_heads": 2,
    "decoder_attention_heads": 2, "encoder_ffn_dim": 48, "decoder_ffn_dim": 48, "max_position_embeddings": POSITIONS,
    "activation_function": "relu", "scale_embedding": True, "dropout": 0.1, "bos_token_id": 0, "pad_token_id": 1,
    "eos_token_id": 2,
}  # fmt: skip
M2M = FAIRSEQ | {
    "model_type": "m2m_100", "architectures": ["M2M100ForConditionalGeneration"], "decoder_start_token_id": 2,
    "attention_dropout": 0.1, "max_length": 200,
}  # fmt: skip
MBART = FAIRSEQ | {
    "model_type": "mbart", "architectures": ["MBartForConditionalGeneration"], "forced_eos_token_id": 2,
    "num_beams": 5, "max_length": 200,
}  # fmt: skip
GENERATION_KEYS = (
    "bos_token_id", "pad_token_id", "eos_token_id", "decoder_start_token_id", "forced_eos_token_id", "bad_words_ids",
    "num_beams", "max_length", "early_stopping",
)  # fmt: skip


@cache
def _trained(languages=("en", "de"), size=PIECES, **options):
    lines = [line.translate(UNKNOWN) for language in languages for line in sample_lines(f"valid.{language}")]
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([*lines, " ".join(ALPHABET)]), model_writer=model, character_coverage=1.0,
        vocab_size=size + 256 * options.get("byte_fallback", False), num_threads=1, minloglevel=2, **options,
    )  # fmt: skip
    return model.getvalue()


def _write_pieces(path, appended=(), **options):
    proto = ModelProto.FromString(_trained(**options))
    for piece in appended:
        proto.pieces.add(piece=piece, score=0, type=ModelProto.SentencePiece.USER_DEFINED)
    path.write_bytes(proto.SerializeToString())
    return proto


def _write_json(path, content):
    path.write_text(json.dumps(content, indent=2), encoding="utf-8")


def _write_tokenizer_config(folder, marks, **settings):
    _write_json(folder / "special_tokens_map.json", marks)
    _write_json(folder / "tokenizer_config.json", marks | settings)


def _write_tokenizer_json(folder, proto, model, special, template):
    tokenizer = Tokenizer(model)
    tokenizer.normalizer = normalizers.Precompiled(proto.normalizer_spec.precompiled_charsmap)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()])
    tokenizer.decoder = decoders.Metaspace()
    tokenizer.add_special_tokens(special)
    marks = [(mark, tokenizer.token_to_id(mark)) for mark in template.split() if mark != "$A"]
    tokenizer.post_processor = processors.TemplateProcessing(single=template, special_tokens=marks)
    tokenizer.save(str(folder / "tokenizer.json"))
    return tokenizer.get_vocab_size()


def _write_t5_tokenizer_json(folder, proto, extra_ids=()):
    pieces = [(piece.piece, piece.score) for piece in proto.pieces]
    special = [piece.piece for piece in proto.pieces if piece.type in (piece.CONTROL, piece.UNKNOWN)]
    model = models.Unigram(pieces + [(token, 0.0) for token in reversed(extra_ids)], proto.trainer_spec.unk_id)
    return _write_tokenizer_json(folder, proto, model, [*special, *extra_ids], "$A </s>")


def _extra_ids(count):
    return [f"<extra_id_{number}>" for number in range(count)]


def _numbered(pieces):
    return {piece: number for number, piece in enumerate(pieces)}


def _ordinary(proto):
    return [piece.piece for piece in proto.pieces if piece.type == piece.NORMAL]


def _t5(folder):
    size = _write_t5_tokenizer_json(folder, _write_pieces(folder / "spiece.model", **T5_IDS), _extra_ids(100))
    settings = {"tokenizer_class": "T5Tokenizer", "extra_ids": 100, "additional_special_tokens": _extra_ids(100)}
    settings |= {"clean_up_tokenization_spaces": True, "model_max_length": POSITIONS}
    _write_json(folder / "tokenizer_config.json", MARKS | settings)
    search = {"early_stopping": True, "max_length": 300, "num_beams": 4}
    tasks = {"summarization": search | {"prefix": "summarize: "}}
    for target in ("de", "fr", "ro"):
        tasks[f"translation_en_to_{target}"] = search | {"prefix": f"translate English to {LANGUAGE_NAMES[target]}: "}
    return T5 | {"vocab_size": size + 28, "n_positions": POSITIONS, "task_specific_params": tasks}


def _mt5(folder):
    sentinels = [f"▁{token}" for token in reversed(_extra_ids(100))]
    proto = _write_pieces(folder / "spiece.model", sentinels, byte_fallback=True, **T5_IDS)
    _write_tokenizer_config(folder, MARKS, extra_ids=0, additional_special_tokens=None, tokenizer_file=None)
    kind = {"model_type": "mt5", "architectures": ["MT5ForConditionalGeneration"], "tokenizer_class": "T5Tokenizer"}
    return GATED_T5 | kind | {"vocab_size": len(proto.pieces) + 12}


def _umt5(folder):
    proto = _write_pieces(folder / "spiece.model", byte_fallback=True, pad_id=0, eos_id=1, bos_id=2, unk_id=3)
    size = _write_t5_tokenizer_json(folder, proto, _extra_ids(300))
    marks = MARKS | {"bos_token": "<s>", "additional_special_tokens": _extra_ids(300)}
    _write_tokenizer_config(folder, marks, tokenizer_class="T5Tokenizer", extra_ids=300)
    kind = {"model_type": "umt5", "architectures": ["UMT5ForConditionalGeneration"], "tokenizer_class": "T5Tokenizer"}
    return GATED_T5 | kind | {"vocab_size": size + 84}


def _byt5(folder):
    marks = MARKS | {"additional_special_tokens": _extra_ids(125)}
    _write_tokenizer_config(folder, marks, tokenizer_class="ByT5Tokenizer", extra_ids=125)
    return GATED_T5 | {"vocab_size": 384, "tokenizer_class": "ByT5Tokenizer"}


def _madlad(folder):
    codes = ("ace", "ace_Arab", "cs", "de", "en", "es", "fr", "fr_CA", "pt", "ro", "ru", "zh", "zh_Hant")
    tags = ",".join(f"<2{code}>" for code in codes)
    proto = _write_pieces(folder / "spiece.model", byte_fallback=True, user_defined_symbols=tags)
    size = _write_t5_tokenizer_json(folder, proto)
    settings = {"tokenizer_class": "T5Tokenizer", "extra_ids": 0, "additional_special_tokens": [], "legacy": False}
    _write_tokenizer_config(folder, MARKS | {"pad_token": "<s>"}, **settings)
    return GATED_T5 | {"vocab_size": size, "pad_token_id": 1, "eos_token_id": 2, "n_positions": POSITIONS}


def _nllb(folder):
    from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES as codes

    proto = _write_pieces(folder / "sentencepiece.bpe.model", model_type="bpe")
    ids = _numbered([*FAIRSEQ_FIRST, *_ordinary(proto)])
    splits = [(piece[:cut], piece[cut:]) for piece in _ordinary(proto) for cut in range(1, len(piece))]
    merges = [(left, right) for left, right in splits if left in ids and right in ids]
    model = models.BPE(ids, merges, unk_token="<unk>", fuse_unk=True)
    size = _write_tokenizer_json(folder, proto, model, [*FAIRSEQ_FIRST, *codes, "<mask>"], "$A </s> <unk>")
    marks = FAIRSEQ_MARKS | {"cls_token": "<s>", "mask_token": "<mask>", "additional_special_tokens": codes}
    _write_tokenizer_config(folder, marks, tokenizer_class="NllbTokenizer", model_max_length=POSITIONS)
    (folder / "README.md").write_text("---\ntags:\n- nllb\n- translation\nlicense: cc-by-nc-4.0\n---\n\n# NLLB-200\n")
    config = {"vocab_size": size + 2, "encoder_layerdrop": 0, "decoder_layerdrop": 0}
    return M2M | config | {"tokenizer_class": "NllbTokenizer"}


def _m2m100(folder):
    from transformers.models.m2m_100.tokenization_m2m_100 import FAIRSEQ_LANGUAGE_CODES

    pieces = _ordinary(_write_pieces(folder / "sentencepiece.bpe.model", model_type="bpe"))
    random.Random(0).shuffle(pieces)  # the ids of the model are not those of SentencePiece
    ids = _numbered([*FAIRSEQ_FIRST, *pieces])
    _write_json(folder / "vocab.json", ids)
    codes = [f"__{code}__" for code in FAIRSEQ_LANGUAGE_CODES["m2m100"]]
    _write_tokenizer_config(folder, FAIRSEQ_MARKS | {"additional_special_tokens": codes}, src_lang=None, tgt_lang=None)
    made_up_words = 8
    config = {"vocab_size": len(ids) + len(codes) + made_up_words, "encoder_layerdrop": 0.05, "decoder_layerdrop": 0.05}
    return M2M | config | {"num_beams": 5, "early_stopping": True}


def _mbart50(folder):
    from transformers.models.mbart50.tokenization_mbart50 import FAIRSEQ_LANGUAGE_CODES as codes

    proto = _write_pieces(folder / "sentencepiece.bpe.model")  # a unigram model, in spite of its name
    marks = FAIRSEQ_MARKS | {"cls_token": "<s>", "mask_token": "<mask>", "additional_special_tokens": codes}
    _write_tokenizer_config(folder, marks, src_lang=None, tgt_lang=None, tokenizer_file=None)
    size = len([*FAIRSEQ_FIRST, *_ordinary(proto), *codes, "<mask>"])
    return MBART | {"vocab_size": size, "decoder_start_token_id": 2, "tokenizer_class": "MBart50Tokenizer"}


def _mbart(folder):
    from transformers.models.mbart.tokenization_mbart import FAIRSEQ_LANGUAGE_CODES as codes

    proto = _write_pieces(folder / "sentencepiece.bpe.model")
    scores = {piece.piece: piece.score for piece in proto.pieces}
    pieces = [*FAIRSEQ_FIRST, *_ordinary(proto), *codes, "<mask>"]
    model = models.Unigram([(piece, scores.get(piece, 0.0)) for piece in pieces], pieces.index("<unk>"))
    size = _write_tokenizer_json(folder, proto, model, [*FAIRSEQ_FIRST, *codes, "<mask>"], "$A </s> en_XX")
    tasks = {"translation_en_to_ro": {"decoder_start_token_id": pieces.index("ro_RO")}}
    return MBART | {"vocab_size": size, "activation_function": "gelu", "task_specific_params": tasks}


def _marian(folder, separate):
    source = _ordinary(_write_pieces(folder / "source.spm", languages=("en",), size=200))
    target = _ordinary(_write_pieces(folder / "target.spm", languages=("de",), size=230))
    ids = _numbered(["</s>", "<unk>", *(source if separate else sorted({*source, *target})), "<pad>"])
    _write_json(folder / "vocab.json", ids)
    settings = {"source_lang": "en", "target_lang": "de", "separate_vocabs": separate}
    _write_tokenizer_config(folder, MARKS, tokenizer_class="MarianTokenizer", **settings)
    pad = ids["<pad>"]
    config = FAIRSEQ | {
        "model_type": "marian", "architectures": ["MarianMTModel"], "eos_token_id": 0, "forced_eos_token_id": 0,
        "pad_token_id": pad, "bad_words_ids": [[pad]], "num_beams": 4, "max_length": POSITIONS,
    }  # fmt: skip
    if separate:
        target.insert(pad - 2, "<pad>")  # the config has one padding id for both sides
        _write_json(folder / "target_vocab.json", _numbered(["</s>", "<unk>", *target]))
        return config | {
            "vocab_size": len(ids), "decoder_vocab_size": len(target) + 2, "decoder_start_token_id": pad,
            "share_encoder_decoder_embeddings": False, "activation_function": "swish",
        }  # fmt: skip
    _write_json(folder / "added_tokens.json", {"<added>": len(ids)})
    return config | {
        "vocab_size": len(ids) + 1, "decoder_vocab_size": len(ids) + 1, "decoder_start_token_id": 0,
        "decoder_attention_heads": 4, "decoder_ffn_dim": 40, "activation_function": "gelu_new",
    }  # fmt: skip


# Each of these writes a family's tokenizer files and returns its config.
_LAYOUTS = {
    "t5": _t5, "mt5": _mt5, "umt5": _umt5, "byt5": _byt5, "madlad": _madlad, "nllb": _nllb, "m2m100": _m2m100,
    "mbart50": _mbart50, "mbart": _mbart, "marian-odd": partial(_marian, separate=False),
    "marian-separate": partial(_marian, separate=True),
}  # fmt: skip
FAMILIES = tuple(_LAYOUTS)
PICKLED = {"mt5", "umt5", "byt5", "nllb", "m2m100", "mbart"}  # published with pytorch_model.bin alone


def _randomise(model):
    """Draw weights under which the output depends on the source, the language and the tokens so far."""
    is_t5 = model.config.model_type.endswith("t5")
    for name, parameter in model.named_parameters():
        if not parameter.requires_grad:
            continue
        if parameter.dim() == 1:
            parameter += 0.05 * torch.randn_like(parameter)
        elif any(part in name for part in ("shared", "embed_", "lm_head", "relative_attention_bias")):
            parameter.normal_(std=1 if is_t5 and "lm_head" not in name else 0.3)
        else:
            gain = QUERY_GAINS.get(name.split(".")[-2], 1.5)
            parameter.normal_(std=gain / parameter.size(1) ** 0.5)
    last_norm = [module for module in model.get_decoder().modules() if "Norm" in type(module).__name__][-1]
    last_norm.weight[::2] *= -1  # a tied model would otherwise repeat the token that it has just read
    if hasattr(model, "final_logits_bias"):
        model.final_logits_bias.normal_(std=0.3)


def _encourage_ending(model):
    """Move the end mark's output row towards the decoder's usual state, until it wins often enough."""
    end = model.config.eos_token_id
    source, target = torch.randint(4, 150, (2, 16, 16))
    source[:, -1] = end
    for _ in range(100):
        output = model(input_ids=source, decoder_input_ids=target, output_hidden_states=True)
        if (output.logits.argmax(-1) == end).float().mean() >= ENDING_SHARE:
            return
        usual = output.decoder_hidden_states[-1].mean((0, 1))
        model.lm_head.weight[end] += 0.5 * model.lm_head.weight.std() * usual / usual.norm()


@torch.no_grad()
def build(name, folder, **config_overrides):
    """Write a small random model of one family into the folder."""
    from transformers import AutoConfig, AutoModelForSeq2SeqLM

    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    config = _LAYOUTS[name](folder) | config_overrides
    _write_json(folder / "config.json", config)
    _write_json(folder / "generation_config.json", {key: config[key] for key in GENERATION_KEYS if key in config})
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        model = AutoModelForSeq2SeqLM.from_config(AutoConfig.from_pretrained(folder)).eval()
        if config.get("tie_word_embeddings") is False:  # the library ties every new T5, whatever its config says
            model.lm_head.weight = torch.nn.Parameter(model.lm_head.weight.clone())
        _randomise(model)
        _encourage_ending(model)
    if name in PICKLED:
        torch.save(model.state_dict(), folder / "pytorch_model.bin")
    else:
        learned = {key: value for key, value in model.named_parameters() if value.requires_grad}
        if name == "madlad":  # its published file has the input embeddings under this name alone
            learned["decoder.embed_tokens.weight"] = learned.pop("shared.weight")
        save_file(learned | dict(model.named_buffers()), folder / "model.safetensors", {"format": "pt"})
    return folder


class Stock:
    """A model folder as stock `transformers` runs it, in the way that its family's model card shows."""

    def __init__(self, folder):
        from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

        self.model = AutoModelForSeq2SeqLM.from_pretrained(folder, dtype=torch.float32).eval()
        self.model.generation_config.update(forced_eos_token_id=None, max_length=None, early_stopping=False)
        with warnings.catch_warnings(action="ignore"):  # Marian's recommends a package that it never calls
            self.tokenizer = AutoTokenizer.from_pretrained(folder)
        self._kind = type(self.tokenizer).__name__.removesuffix("Tokenizer")
        mbart = {"en": "en_XX", "de": "de_DE", "fr": "fr_XX"}
        self._codes = {
            "Nllb": {"en": "eng_Latn", "de": "deu_Latn", "fr": "fra_Latn"},
            "M2M100": {"en": "__en__", "de": "__de__", "fr": "__fr__"},
            "MBart50": mbart,
            "MBart": mbart,
        }.get(self._kind)
        self._has_tags = "<2de>" in self.tokenizer.get_vocab()
        tasks = getattr(self.model.config, "task_specific_params", None) or {}
        self._has_prompts = "prefix" in tasks.get("translation_en_to_de", {})

    def direction(self, source, target):
        """Return the direction in which mt frames a text as this class does. mT5's card shows the bare text."""
        is_told = self._codes or self._has_tags or self._has_prompts or self._kind == "Marian"
        return Direction(source, target) if is_told else Direction("", "")

    def options(self, source, target):
        return ("-s", source, "-t", target) if self.direction(source, target).source else ()

    def source_ids(self, text, source, target):
        """Return all that the encoder reads, with the prompt or language code and the end mark."""
        if self._codes:
            self.tokenizer.src_lang = source if self._kind == "M2M100" else self._codes[source]
        elif self._has_tags:
            text = f"<2{target}> {text}"
        elif self._has_prompts:
            text = f"translate {LANGUAGE_NAMES[source]} to {LANGUAGE_NAMES[target]}: {text}"
        return self.tokenizer(text).input_ids

    def source_pieces(self, text, source, target):
        """Return the same as pieces. Their ids differ from ours where mt has joined two vocabularies."""
        ids = self.source_ids(text, source, target)
        if self._kind == "Marian":  # Its own method looks in the target's vocabulary.
            pieces = {number: piece for piece, number in self.tokenizer.get_vocab().items()}
            return [pieces[number] for number in ids]
        return self.tokenizer.convert_ids_to_tokens(ids)

    def target_ids(self, text, source, target):
        """Return the ids of the text alone."""
        if self._codes:
            self.tokenizer.tgt_lang = target if self._kind == "M2M100" else self._codes[target]
        return self.tokenizer(text_target=text, add_special_tokens=False).input_ids

    def _start(self, target):
        """Return what the decoder reads before the first token of the translation."""
        code = [self.tokenizer.convert_tokens_to_ids(self._codes[target])] if self._codes else []
        return code if self._kind == "MBart" else [self.model.generation_config.decoder_start_token_id, *code]

    def greedy(self, text, source, target, max_new_tokens, suppress_tokens=()):
        """Return from 1 to `max_new_tokens` ids, without the decoder's start, the language code and the end mark."""
        ids = torch.tensor([self.source_ids(text, source, target)])
        start, *forced = self._start(target)
        output = self.model.generate(
            input_ids=ids, attention_mask=torch.ones_like(ids), num_beams=1, do_sample=False,
            decoder_start_token_id=start, forced_bos_token_id=forced[0] if forced else None,
            min_new_tokens=len(forced) + 1, max_new_tokens=len(forced) + max_new_tokens,
            suppress_tokens=list(suppress_tokens) or None,
        )[0, 1 + len(forced) :].tolist()  # fmt: skip
        return output[:-1] if output[-1] == self.model.config.eos_token_id else output

    def greedy_within_limits(self, text, model):
        """Return the ids of an English text in German, under the length limit and the bans that mt has for a model."""
        (source,) = model.tokenizer.encode_source([text], self.direction("en", "de"))
        limit = output_limit(len(source), model.max_length)
        code = set(self._start("de")[1:])  # `generate` would suppress it even where it is forced.
        banned = [number for number in model.tokenizer.banned_ids if number not in code]
        return self.greedy(
            text, "en", "de", limit - 1, [each for each in banned if each < len(self.model.lm_head.weight)]
        )

    @torch.no_grad()
    def mean_log_prob(self, text, translation, source, target):
        """Return the mean over the translation's tokens and the end mark."""
        start = self._start(target)
        labels = [*self.target_ids(translation, source, target), self.model.config.eos_token_id]
        logits = self.model(
            input_ids=torch.tensor([self.source_ids(text, source, target)]),
            decoder_input_ids=torch.tensor([start + labels[:-1]]),
        ).logits[0, len(start) - 1 :]
        return -torch.nn.functional.cross_entropy(logits, torch.tensor(labels)).item()
