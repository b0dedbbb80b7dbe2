"""A model of `transformers`, behind the interface of our own Transformer.

Its layers run as the library has them. Only two things come from outside: the masks, and each token's position. So a
row can hold several pairs in training, and several hypotheses in a search.
"""

import dataclasses
from collections.abc import Mapping
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor, nn

from mt.fast.attention import additive_mask
from mt.model.masks import padding_mask, sequence_mask
from mt.model.tokens import Tokens
from mt.pretrained import attention
from mt.pretrained.adapters import AdaptedOutput
from mt.pretrained.config import FAMILIES, PretrainedConfig
from mt.tokenizers.library import quiet_transformers

# The fields that matter besides those of a family's own config class. Any other is dropped, because some fields make
# the library download and run code, or name a path.
SHARED_FIELDS = ("tie_word_embeddings", "scale_decoder_outputs", "decoder_start_token_id", "task_specific_params")
DROPOUT_FIELDS = ("dropout", "dropout_rate")
UNUSED_DROPOUT_FIELDS = ("activation_dropout", "encoder_layerdrop", "decoder_layerdrop")

# The library has no argument for them. Each thread has its own.
_positions: ContextVar[Tensor] = ContextVar("positions")


class PretrainedNetwork(nn.Module):
    def __init__(self, config: PretrainedConfig, library: Any) -> None:
        super().__init__()
        self.config = config
        self.library = library
        for stack in (self.encoder, self.decoder):
            if hasattr(stack, "embed_positions"):
                stack.embed_positions.register_forward_hook(_given_positions)

    def forward(self, source: Tokens, target: Tokens) -> Tensor:
        """Return the decoder's states, [rows, target length, d_model], from which `logits` predicts each next token."""
        memory = self.encode(source)
        mask = padding_mask(target.pairs, target.pairs) & sequence_mask(target.ids.size(1), target.ids.device)
        return self.decode(target.ids, target.positions, mask, memory, padding_mask(target.pairs, source.pairs))

    def encode(self, source: Tokens) -> Tensor:
        return self.encode_masked(source.ids, source.positions, padding_mask(source.pairs, source.pairs))

    def encode_masked(
        self, ids: Tensor, positions: Tensor, mask: Tensor, search_attention: attention.SearchAttention | None = None
    ) -> Tensor:
        _positions.set(positions)
        additive = additive_mask(mask, self.dtype)
        return self.encoder(input_ids=ids, attention_mask=additive, search_attention=search_attention)[0]

    def decode(
        self,
        ids: Tensor,
        positions: Tensor,
        mask: Tensor,
        memory: Tensor,
        memory_mask: Tensor,
        search_attention: attention.SearchAttention | None = None,
    ) -> Tensor:
        _positions.set(positions)
        states = self.decoder(
            input_ids=ids,
            attention_mask=additive_mask(mask, self.dtype),
            encoder_hidden_states=memory,
            encoder_attention_mask=additive_mask(memory_mask, self.dtype),
            use_cache=False,
            search_attention=search_attention,
        )[0]
        is_scaled = self.config.model_type in ("t5", "umt5") and self.library.config.scale_decoder_outputs
        return states * self.config.d_model**-0.5 if is_scaled else states

    def logits(self, states: Tensor) -> Tensor:
        return self.embeddings.logits(states)

    @property
    def embeddings(self) -> "Projection":
        bias = getattr(self.library, "final_logits_bias", None)
        return Projection(self.library.lm_head, None if bias is None else bias[0])

    @property
    def encoder(self) -> Any:
        return self.library.get_encoder()

    @property
    def decoder(self) -> Any:
        return self.library.get_decoder()

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @property
    def dtype(self) -> torch.dtype:
        return next(self.parameters()).dtype


class Projection:
    """The projection onto the vocabulary, as the loss functions use it."""

    def __init__(self, projection: Any, bias: Tensor | None) -> None:
        self._projection = projection
        self.output_bias = bias

    def output_rows(self, ids: Tensor | None) -> Tensor:
        if isinstance(self._projection, AdaptedOutput):
            return self._projection.rows(ids)
        weight = self._projection.weight
        return weight if ids is None else weight[ids]

    def logits(self, states: Tensor) -> Tensor:
        logits = self._projection(states)
        return logits if self.output_bias is None else logits.add_(self.output_bias)


def _given_positions(module: Any, _inputs: Any, _output: Tensor) -> Tensor:
    """Replace the encodings of the positions 0, 1, 2 and so on with those of each token's own position."""
    table = module.weights if hasattr(module, "weights") else module.weight
    return table[_positions.get() + getattr(module, "offset", 0)]


def architecture_of(library: Any, fields: Mapping[str, Any], max_length: int) -> PretrainedConfig:
    config = library.config
    is_t5 = FAMILIES[config.model_type].is_t5
    heads = config.num_heads if is_t5 else config.decoder_attention_heads
    stacks = (library.get_encoder(), library.get_decoder())
    matrices = {library.lm_head.weight, *(stack.embed_tokens.weight for stack in stacks)}
    return PretrainedConfig(
        model_type=config.model_type,
        vocab_size=len(library.lm_head.weight),
        encoder_layers=config.num_layers if is_t5 else config.encoder_layers,
        decoder_layers=config.num_decoder_layers if is_t5 else config.decoder_layers,
        d_model=config.d_model,
        heads=heads,
        d_k=config.d_kv if is_t5 else config.d_model // heads,
        d_ff=config.d_ff if is_t5 else config.decoder_ffn_dim,
        max_length=max_length,
        embedding_matrices=len(matrices),
        layer_parameters=sum(each.numel() for stack in stacks for each in stack.parameters() if each not in matrices),
        fields=safe_fields(config.model_type, {**fields, "vocab_size": config.vocab_size}),
    )


def safe_fields(model_type: str, fields: Mapping[str, Any]) -> dict[str, Any]:
    """Return the fields of a config.json that describe the architecture."""
    import transformers

    config_class = getattr(transformers, FAMILIES[model_type].model_class).config_class
    own = {field.name for field in dataclasses.fields(config_class)}
    general = {field.name for field in dataclasses.fields(transformers.PreTrainedConfig)}
    return {key: value for key, value in fields.items() if key in own - general or key in SHARED_FIELDS}


def build_library_model(
    model_type: str, fields: Mapping[str, Any], weights: Mapping[str, Tensor], dropout: float = 0.0
) -> tuple[Any, list[str]]:
    """Return a frozen model in fp32 on the CPU, and the names of the weights that it lacks or cannot place.

    The model shares the memory of `weights` where it can. The library is given no path, so it reads no file.
    """
    import transformers

    transformers.AttentionInterface.register(attention.NAME, attention.attend)
    model_class = getattr(transformers, FAMILIES[model_type].model_class)
    rates = dict.fromkeys(DROPOUT_FIELDS, dropout) | dict.fromkeys(UNUSED_DROPOUT_FIELDS, 0.0)
    with quiet_transformers(), torch.random.fork_rng(devices=[]):
        model, report = model_class.from_pretrained(
            None,
            config=model_class.config_class(**safe_fields(model_type, {**fields, **rates})),
            state_dict=dict(weights),
            dtype=torch.float32,
            attn_implementation=attention.NAME,
            output_loading_info=True,
        )
    # Older checkpoints also store what the library now computes, such as sinusoids. Only a spare layer is a fault.
    spare = [name for name in report["unexpected_keys"] if ".layers." in name or ".block." in name]
    return model.eval().requires_grad_(False), sorted([*report["missing_keys"], *spare])
