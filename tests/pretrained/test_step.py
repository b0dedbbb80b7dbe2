"""One training step of a pretrained model, against stock `transformers` and torch's own optimizer."""

import pytest
import torch
from families import Stock
from fine_tunings import parent_of
from helpers import plan, sample_lines

from mt.corpus.store import TokenPairs
from mt.fast.chunked_loss import chunked_loss
from mt.pretrained.adapters import rate_factors
from mt.storage.loading import load_model
from mt.storage.weights import build_pretrained, stored_weights
from mt.text.direction import Direction
from mt.training.adapting import adapted_network
from mt.training.batches.loader import DataPosition, Loader, Part
from mt.training.batches.packing import BatchShape, unpack
from mt.training.loss import plain_loss
from mt.training.step import TrainStep
from mt.training.update import optimizer

SHAPE = BatchShape(rows=4, source=112, target=64)
PIECES = list(range(4, 100, 2))
SOURCES = [" ".join(line.split()[:words]) for words, line in enumerate(sample_lines("valid.en")[:6], 1)]
TARGETS = [" ".join(line.split()[:words]) for words, line in enumerate(sample_lines("valid.de")[:6], 1)][::-1]
PAIRS = {"de": (SOURCES[:3], TARGETS[:3]), "fr": (SOURCES[3:], TARGETS[3:])}  # by target language


def packed_batch(tokenizer):
    parts = []
    for code, (sources, targets) in PAIRS.items():
        direction = Direction("en", code) if tokenizer.named_sides else Direction("", "")
        ids = tokenizer.encode_source(sources, direction), tokenizer.encode_target(targets)
        parts.append(Part(TokenPairs.of(*ids, tokenizer.eos_id), direction=direction))
    batch, _ = next(Loader(parts, tokenizer, [SHAPE], plan(stand_ins=0), SHAPE.source).batches(DataPosition()))
    assert unpack(torch.from_numpy(batch.rows), SHAPE)[1].pairs.max() > 1
    return batch


def new_step(family, pieces=PIECES, **settings):
    """Return a step, the network that it trains, and a batch."""
    parent = load_model(parent_of(family, layers=2))
    whole_plan = plan(**settings)
    torch.manual_seed(0)
    weights = stored_weights(parent.network)
    network = adapted_network(parent.network.config, weights, whole_plan, pieces, torch.device("cpu"))
    return TrainStep(network, whole_plan, usual_shape=SHAPE), network, packed_batch(parent.tokenizer)


def loss_and_gradients(step, batch, number=1):
    """Take a step without its update."""
    parameters = step.update.parameters
    parameters.sums.zero_()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(type(step.update), "__call__", lambda _: None)
        step(batch, 0.0, number)
    return parameters.loss.item(), parameters.views(parameters.gradients.clone())


def stock_loss(stock, smoothing):
    """Return the mean loss of the pairs, each run alone. A language token after the decoder's start is a label too."""
    losses = []
    for code, pairs in PAIRS.items():
        for source, target in zip(*pairs, strict=True):
            ids = [*stock._start(code), *stock.target_ids(target, "en", code), stock.model.config.eos_token_id]
            inputs = torch.tensor([stock.source_ids(source, "en", code)])
            logits = stock.model(input_ids=inputs, decoder_input_ids=torch.tensor([ids[:-1]])).logits[0]
            losses.append(
                torch.nn.functional.cross_entropy(
                    logits, torch.tensor(ids[1:]), label_smoothing=smoothing, reduction="none"
                )
            )
    return torch.cat(losses).mean()


@pytest.mark.parametrize("family", ["t5", "umt5", "nllb", "mbart", "marian-odd"])
def test_a_packed_batch_has_the_loss_and_gradients_of_its_pairs_in_transformers(family, monkeypatch):
    stock = Stock(parent_of(family, layers=2))
    expected_loss = stock_loss(stock, smoothing=0.1)
    expected_loss.backward()
    theirs = {name: each.grad for name, each in stock.model.named_parameters(remove_duplicate=False)}

    step, _, batch = new_step(family, label_smoothing=0.1)
    for criterion in (chunked_loss, lambda *given, shortlist: plain_loss(*given)):  # A GPU takes the second.
        monkeypatch.setattr("mt.training.step.chunked_loss", criterion)
        loss, gradients = loss_and_gradients(step, batch)
        assert loss == pytest.approx(expected_loss.item(), rel=1e-5)
        assert any(name.endswith(".adapter.changes") for name in gradients)
        for name, gradient in gradients.items():
            own = name.removeprefix("library.").replace(".adapter.changes", ".weight")
            expected = theirs[own][PIECES] if ".adapter." in name else theirs[own]
            torch.testing.assert_close(gradient, expected, atol=2e-5, rtol=1e-3, msg=name)


@pytest.mark.parametrize(("family", "lora"), [("t5", 2), ("mbart", 0)])
def test_checkpointing_runs_each_layer_again_to_the_same_gradients_with_dropout(family, lora, caplog):
    results = []
    for checkpointing in (False, True):
        step, network, batch = new_step(family, [], lora=lora, dropout=0.2, accumulate=2, checkpointing=checkpointing)
        calls = []
        norm = next(module for name, module in network.encoder.named_modules() if ".0." in name and "norm" in name)
        norm.register_forward_hook(lambda *_, calls=calls: calls.append(1))
        results.append((*loss_and_gradients(step, batch), len(calls)))
    (loss, gradients, calls), (same_loss, same_gradients, more_calls) = results
    assert (same_loss, more_calls) == (loss, 2 * calls)
    torch.testing.assert_close(same_gradients, gradients)
    assert "use_cache" not in caplog.text
    assert loss_and_gradients(step, batch, number=2)[0] != loss  # Each step has its own dropout.


def test_micro_batches_add_up_to_the_gradients_of_the_whole_batch():
    whole, parts = (loss_and_gradients(*new_step("nllb", accumulate=count)[::2]) for count in (1, 4))
    torch.testing.assert_close(parts, whole, atol=1e-5, rtol=1e-4)


def test_a_step_leaves_the_callers_random_numbers_alone():
    step, _, batch = new_step("t5", dropout=0.2)
    before = torch.get_rng_state()
    step(batch, 0.01, 1)
    assert torch.equal(torch.get_rng_state(), before)


@pytest.mark.parametrize("lora", [0, 2])
def test_the_update_is_adamw_with_a_rate_for_each_parameter(lora):
    step, network, _ = new_step("t5", lora=lora, weight_decay=0.1, clip_norm=0)
    rate = 0.01
    factors = rate_factors(network, step.plan.embedding_rate)
    assert len(set(factors.values())) > 1
    copies = {name: network.get_parameter(name).detach().clone() for name in factors}
    groups = [
        {"params": [copies[name]], "lr": rate * each, "weight_decay": 0.1 / each} for name, each in factors.items()
    ]
    reference = torch.optim.AdamW(groups, betas=(optimizer.BETA_1, optimizer.BETA_2), eps=optimizer.EPSILON)
    parameters = step.update.parameters
    step.update.learning_rate.fill_(rate)

    for is_finite in (True, False, True, True):
        parameters.gradients.normal_()
        if is_finite:
            for name, gradient in parameters.views(parameters.gradients).items():
                copies[name].grad = gradient.clone()
            reference.step()
        else:
            parameters.gradients[0] = torch.inf
        step.update()
    torch.testing.assert_close(parameters.views(parameters.weights), copies)


@pytest.mark.parametrize(("family", "lora"), [("t5", 0), ("nllb", 2), ("mt5", 2), ("marian-separate", 0)])
def test_the_merged_weights_compute_what_the_adapted_network_does(family, lora):
    step, network, batch = new_step(family, lora=lora)
    source, target, _ = unpack(torch.from_numpy(batch.rows), SHAPE)

    @torch.no_grad()
    def logits(model):
        return model.logits(model(source, target))[target.is_real]

    before = logits(network)
    for number in (1, 2):
        step(batch, 0.01, number)
    averaged = step.update.average.model
    merged = build_pretrained(network.config, stored_weights(averaged))
    torch.testing.assert_close(logits(merged), logits(averaged), atol=1e-4, rtol=1e-4)
    assert (logits(merged) - before).abs().max() > 0.1
