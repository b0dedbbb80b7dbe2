"""Fine-tune or translate on a CPU with `transformers`, in the usual way, and time it.

This runs as a process of its own, so that the peak memory is its alone. The last line of its output is a JSON object.
Linux only.
"""

import argparse
import json
import re
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import torch
from transformers import (
    AutoModelForSeq2SeqLM,
    AutoTokenizer,
    DataCollatorForSeq2Seq,
    PreTrainedModel,
    PreTrainedTokenizerBase,
    Seq2SeqTrainer,
    Seq2SeqTrainingArguments,
    TrainerCallback,
    TrainerControl,
    set_seed,
)

from mt.cli.process import tune_allocator
from mt.files.text import read_lines

PAIRS_A_STEP = 16
LORA_RANK = 16
SEED = 1
FEWEST_STEPS = 5  # so that a slow model's speed is a mean too
ENDLESS_STEPS = 10**7  # the clock ends a run long before this


class Clock(TrainerCallback):
    """Lowers the learning rate linearly to zero over a number of seconds, and then stops the training."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.began = 0.0
        self.step_ends: list[float] = []

    def on_train_begin(self, *_: object, **__: object) -> None:
        self.began = time.monotonic()

    def on_step_begin(self, arguments: Seq2SeqTrainingArguments, *_: object, **parts: Any) -> None:
        share_left = max(0.0, 1 - (time.monotonic() - self.began) / self.seconds)
        for group in parts["optimizer"].param_groups:
            group["lr"] = arguments.learning_rate * share_left

    def on_step_end(self, _arguments: object, _state: object, control: TrainerControl, **_: object) -> None:
        self.step_ends.append(time.monotonic())
        if self.step_ends[-1] - self.began >= self.seconds and len(self.step_ends) >= FEWEST_STEPS:
            control.should_training_stop = True


class CountingTrainer(Seq2SeqTrainer):
    """A trainer that counts each step's target tokens, without the padding."""

    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.step_tokens: list[int] = []

    def training_step(self, model: torch.nn.Module, inputs: dict[str, torch.Tensor], *more: Any) -> torch.Tensor:
        self.step_tokens.append(int((inputs["labels"] != self.data_collator.label_pad_token_id).sum()))
        return super().training_step(model, inputs, *more)


def load(given: argparse.Namespace) -> tuple[PreTrainedModel, PreTrainedTokenizerBase]:
    languages = dict(zip(("src_lang", "tgt_lang"), given.languages, strict=True)) if given.languages else {}
    tokenizer = AutoTokenizer.from_pretrained(given.model, **languages)
    return AutoModelForSeq2SeqLM.from_pretrained(given.model, dtype=torch.float32), tokenizer


def read_sources(given: argparse.Namespace) -> list[str]:
    return [given.prefix + line for line in read_lines(given.source)]


def with_lora(model: PreTrainedModel) -> torch.nn.Module:
    """Add adapters to every linear layer but the output layer, and freeze the rest."""
    from peft import LoraConfig, get_peft_model  # only this option needs peft

    config = LoraConfig(task_type="SEQ_2_SEQ_LM", target_modules="all-linear", r=LORA_RANK, lora_alpha=2 * LORA_RANK)
    return get_peft_model(model, config)


def peak_gigabytes() -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e9


def train(given: argparse.Namespace) -> dict[str, float]:
    sources, targets = read_sources(given), list(read_lines(given.target))
    if len(sources) != len(targets):
        sys.exit(f"{given.source} has {len(sources)} lines, but {given.target} has {len(targets)}.")
    set_seed(SEED)
    model, tokenizer = load(given)
    if given.lora:
        model = with_lora(model)
    pairs = [dict(tokenizer(source, text_target=target)) for source, target in zip(sources, targets, strict=True)]
    clock = Clock(given.seconds)
    with tempfile.TemporaryDirectory() as unused:
        arguments = Seq2SeqTrainingArguments(
            output_dir=unused, use_cpu=True, bf16=given.bf16, seed=SEED, learning_rate=given.rate,
            per_device_train_batch_size=PAIRS_A_STEP, max_steps=ENDLESS_STEPS, eval_strategy="no",
            save_strategy="no", logging_strategy="no", report_to="none", disable_tqdm=True,
        )  # fmt: skip
        collator = DataCollatorForSeq2Seq(tokenizer, model)
        trainer = CountingTrainer(model=model, args=arguments, train_dataset=pairs, data_collator=collator)
        trainer.add_callback(clock)
        trainer.train()
    peak = peak_gigabytes()
    if given.output:
        trained = model.merge_and_unload() if given.lora else model
        trained.save_pretrained(given.output)
        tokenizer.save_pretrained(given.output)
    ends = clock.step_ends
    # The first step is left out, because it allocates the optimiser's state.
    speed = sum(trainer.step_tokens[1:]) / (ends[-1] - ends[0])
    return {"target_tokens_per_second": speed, "steps": len(ends), "peak_gb": peak}


def translate(given: argparse.Namespace) -> dict[str, float]:
    sources = read_sources(given)
    model, tokenizer = load(given)
    options = {"num_beams": given.beam, "do_sample": False, "use_cache": True}
    if given.languages:
        options["forced_bos_token_id"] = tokenizer.convert_tokens_to_ids(tokenizer.tgt_lang)
    began = time.monotonic()
    encoded = tokenizer(sources).input_ids
    order = sorted(range(len(sources)), key=lambda index: len(encoded[index]))
    translations = {}
    for start in range(0, len(order), given.batch):
        indices = order[start : start + given.batch]
        batch = tokenizer.pad({"input_ids": [encoded[index] for index in indices]}, return_tensors="pt")
        longest = batch.input_ids.shape[1]
        outputs = model.generate(**batch, **options, max_new_tokens=3 * longest + 10)
        translations.update(zip(indices, tokenizer.batch_decode(outputs, skip_special_tokens=True), strict=True))
    seconds = time.monotonic() - began
    given.output.write_text("".join(f"{translations[index]}\n" for index in range(len(sources))), encoding="utf-8")
    return {"sentences_per_second": len(sources) / seconds}


def parse_arguments() -> argparse.Namespace:
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument("model", help="a model's folder, or its name on the Hugging Face Hub")
    shared.add_argument("source", type=Path)
    shared.add_argument("--prefix", default="", help="the text that T5 needs before each source")
    shared.add_argument("--languages", nargs=2, metavar=("SOURCE", "TARGET"), help="the codes that NLLB needs")
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)

    training = commands.add_parser("train", parents=[shared])
    training.set_defaults(run=train)
    training.add_argument("target", type=Path)
    training.add_argument("--seconds", type=float, required=True, help="how long to train, without loading and saving")
    training.add_argument("--output", type=Path, help="a folder for the trained model")
    training.add_argument("--rate", type=float, default=3e-4, help="the first step's learning rate")
    training.add_argument("--bf16", action="store_true", help="use the trainer's autocast")
    training.add_argument("--lora", action="store_true", help=f"train only adapters of rank {LORA_RANK}")

    translating = commands.add_parser("translate", parents=[shared])
    translating.set_defaults(run=translate)
    translating.add_argument("output", type=Path)
    translating.add_argument("--beam", type=int, required=True)
    translating.add_argument("--batch", type=int, default=32, help="sentences a batch")
    return parser.parse_args()


def main() -> None:
    given = parse_arguments()
    tune_allocator()  # as the `mt` command does, so that the comparison is fair
    print(json.dumps(given.run(given)))


if __name__ == "__main__":
    main()
