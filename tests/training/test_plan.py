import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mt.settings.loading import load_settings
from mt.training.distributed import Ranks
from mt.training.plan import Facts, architecture, plan_device, plan_size, plan_training, plan_vocabulary

CPU = Ranks(torch.device("cpu"))


def plan(pairs, *overrides, config=None, ranks=CPU):
    facts, settings = Facts(15 * pairs, 1000, 15_000), load_settings(config, overrides, {})
    settings = plan_vocabulary(settings, pairs, ranks)
    settings = plan_size(settings, settings.tokenizer.vocab_size, facts, ranks)
    shape = architecture(settings.model, settings.tokenizer.vocab_size)
    return plan_device(plan_training(settings, shape, facts, ranks), shape, facts.target_tokens, ranks)


@given(st.integers(1, 10**8), st.sampled_from(["seed", "epochs", "steps", "minutes"]), st.integers(1, 10**5))
def test_any_corpus_and_budget_gets_a_whole_plan(pairs, unit, amount):
    settings = plan(pairs, f"training.{unit}={amount}")
    open_keys = {key.partition(".")[2] for key, value in settings.flat().items() if value is None}
    assert len(open_keys & {"epochs", "steps", "minutes"}) == 2
    assert open_keys <= {
        "valid", "test", "encoding", "columns", "window", "epochs", "steps", "minutes", "init_from", "warmup_steps",
        "patience", "save_every",
    }  # fmt: skip


def test_more_passes_get_more_regularisation():
    short, long = (plan(30_000, f"training.epochs={epochs}").training for epochs in (3, 100))
    assert short.dropout < long.dropout
    assert short.rdrop == 0 < long.rdrop


def test_the_size_needs_both_data_and_time():
    assert plan(2000, "training.minutes=100000").model.width == 128
    assert plan(4_000_000, "training.minutes=5").model.width == 128
    assert plan(4_000_000, "training.minutes=100000").model.width == 512


@pytest.mark.parametrize("config", ["tiny", "small", "base", "big", "paper", "demo", "multi30k", "wmt14"])
def test_the_plan_keeps_what_a_preset_gives(config):
    planned = plan(30_000, config=config).flat()
    given = {key: value for key, value in load_settings(config, [], {}).flat().items() if value is not None}
    assert "model.width" in given
    assert given.items() <= planned.items()
