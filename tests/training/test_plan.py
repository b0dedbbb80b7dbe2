import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mt.settings.loading import load_settings
from mt.training.plan.device import plan_for_device
from mt.training.plan.recipe import CorpusStats, plan_recipe
from mt.training.plan.size import choose_vocab_size, plan_size, transformer_config

CPU = torch.device("cpu")


class Vocabulary(list):
    pad_id = 0


def plan(pairs, *overrides, config=None, device=CPU):
    corpus, settings = CorpusStats(pairs, 15 * pairs, 1000, 15_000), load_settings(config, overrides, {})
    tokenizer = Vocabulary(range(choose_vocab_size(pairs, 1, settings.training.budget, device)))
    settings = plan_size(settings, tokenizer, corpus.target_tokens, device)
    model = transformer_config(settings.model, tokenizer)
    settings = plan_recipe(settings, model, corpus, device)
    return settings.model_copy(
        update={"training": plan_for_device(settings.training, model, corpus.target_tokens, device)}
    )


@given(st.integers(1, 10**8), st.sampled_from(["seed", "epochs", "steps", "minutes"]), st.integers(1, 10**5))
def test_any_corpus_and_budget_gets_a_whole_plan(pairs, unit, amount):
    chosen = plan(pairs, f"training.{unit}={amount}").training.model_dump()
    open_keys = {key for key, value in chosen.items() if value is None or value == "auto"}
    assert len(open_keys & {"epochs", "steps", "minutes"}) == 2
    optional = {"init_from", "teacher", "memory", "warmup_steps", "patience", "save_every"}
    assert open_keys <= {"epochs", "steps", "minutes", *optional}


def test_more_passes_get_more_regularisation():
    short, long = (plan(30_000, f"training.epochs={epochs}").training for epochs in (8, 100))
    assert short.dropout == 0 < long.dropout
    assert short.rdrop == 0 < long.rdrop


def test_a_short_run_is_not_held_back_however_often_it_sees_its_pairs():
    short = plan(2000, "training.epochs=100").training
    assert (short.dropout, short.rdrop) == (0.2, 0)


def test_the_softmax_is_sampled_where_that_is_faster_and_safe():
    assert plan(30_000, "training.epochs=10").training.sampled_pieces == 1000
    assert plan(3000, "training.epochs=10").training.sampled_pieces == 0
    for other in ("training.init_from=parent", "training.rdrop=1", "training.sampled_pieces=0"):
        assert plan(30_000, "training.epochs=10", other).training.sampled_pieces == 0


def test_a_larger_corpus_is_changed_less():
    small, medium, large = (plan(pairs, "training.epochs=8").training for pairs in (10_000, 30_000, 1_000_000))
    assert small.copying > medium.copying > large.copying


def test_the_vocabulary_is_sized_for_one_pair_of_languages():
    budget = load_settings(None, ["training.epochs=10"], {}).training.budget
    four_together = choose_vocab_size(32_000, 4, budget, CPU)
    assert four_together == choose_vocab_size(8000, 1, budget, CPU) < choose_vocab_size(32_000, 1, budget, CPU)


def test_the_size_needs_both_data_and_time():
    assert plan(2000, "training.minutes=100000").model.width == 128
    assert plan(4_000_000, "training.minutes=5").model.width == 128
    assert plan(4_000_000, "training.minutes=100000").model.width == 512


def test_a_file_that_is_named_like_a_preset_does_not_change_the_plan(tmp_path, monkeypatch):
    expected = plan(2000)
    monkeypatch.chdir(tmp_path)
    for name in ("tiny", "small", "base"):
        (tmp_path / name).write_text("A dog.\tEin Hund.\n")
    assert plan(2000) == expected


@pytest.mark.parametrize("config", ["tiny", "small", "base", "big", "paper", "demo", "multi30k", "wmt14"])
def test_the_plan_keeps_what_a_preset_gives(config):
    planned = plan(30_000, config=config).flat()
    given = {key: value for key, value in load_settings(config, [], {}).flat().items() if value is not None}
    assert "model.width" in given
    for_the_machine = {"training.precision", "training.cuda_graphs"}
    assert {key for key in given if given[key] != planned[key]} <= for_the_machine
