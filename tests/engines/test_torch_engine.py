import copy
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from unittest import mock

import pytest
import torch
from graphs import CpuGraphs
from helpers import sample_lines, untrained_model

from mt.decoding.hypothesis import output_limit
from mt.decoding.search import Search
from mt.engines.starting import start_engine
from mt.engines.torch_engine import TorchEngine
from mt.engines.workers import side_by_side
from mt.fast.graphs import Graphs
from mt.model.tokens import Tokens
from mt.settings.decoding import DecodingOptions
from mt.storage.loading import load_model
from mt.text.direction import Direction
from mt.tokenizers.base import Frame

SMALL_BATCHES = DecodingOptions(beam=3, nbest=2, batch_size=3)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    model = load_model(untrained_model(tmp_path_factory.mktemp("model")))
    with torch.no_grad():  # so that sentences end at different steps
        model.network.embeddings.source[0] *= 2.5
    return model


@pytest.fixture(scope="module")
def sources(model):
    encoded = model.tokenizer.encode_untagged(sample_lines("test.en")[:19])
    return [ids[: 1 + number] for number, ids in enumerate(encoded)]


def assert_same(found, expected):
    assert [[ids for ids, _ in one] for one in found] == [[ids for ids, _ in one] for one in expected]
    assert [one[0].score for one in found] == pytest.approx([one[0].score for one in expected], abs=1e-4)


def assert_scored_alike(found, sources, engine, tolerance):
    best = [one[0] for one in found]
    scores = engine.score(sources, [ids for ids, _ in best])
    assert scores == pytest.approx([score for _, score in best], abs=tolerance)


def moved(model, *where):
    return replace(model, networks=(copy.deepcopy(model.network).to(*where),))


@pytest.mark.parametrize("options", [{"beam": 1}, {"beam": 3, "nbest": 2}, {"sample": True, "top_k": 5, "nbest": 2}])
def test_output_does_not_depend_on_the_batch(model, sources, options):
    engine = TorchEngine(model)
    together = engine.search(sources, DecodingOptions(**options))
    assert len({len(one[0].ids) for one in together}) > 3
    assert_same(together, engine.search(sources, DecodingOptions(batch_size=1, **options)))
    assert_same(together[5:9], engine.search(sources[5:9], DecodingOptions(**options), keys=range(5, 9)))


def test_scoring_agrees_with_the_search(model, sources):
    engine = TorchEngine(model)
    assert_scored_alike(engine.search(sources, SMALL_BATCHES), sources, engine, 1e-4)


def test_replayed_fixed_shapes_equal_the_plain_search(model, sources):
    graphs = CpuGraphs()
    replayed = TorchEngine(model, graphs).search(sources, SMALL_BATCHES)
    assert_same(replayed, TorchEngine(model).search(sources, SMALL_BATCHES))
    assert graphs.recorded < 5 < graphs.replayed


def test_a_replayed_search_in_half_precision_reports_nearly_the_true_scores(model, sources):
    found = TorchEngine(moved(model, torch.bfloat16), CpuGraphs()).search(sources[:6], SMALL_BATCHES)
    assert_scored_alike(found, sources[:6], TorchEngine(model), 0.1)


@pytest.mark.parametrize("graphs", [lambda: None, CpuGraphs])
def test_threads_can_share_an_engine(model, sources, graphs):
    engine, batches = TorchEngine(model, graphs()), [sources[start : start + 3] for start in range(6)]
    with ThreadPoolExecutor(3) as threads:
        together = list(threads.map(lambda batch: engine.search(batch, SMALL_BATCHES), batches))
    for batch, found in zip(batches, together, strict=True):
        assert_same(found, TorchEngine(model).search(batch, SMALL_BATCHES))


def test_two_workers_find_the_same_and_report_each_sentence_once(model, sources, two_threads):
    searched = []
    found = TorchEngine(model).search(sources, SMALL_BATCHES, on_searched=searched.extend)
    assert sorted(searched) == list(range(len(sources)))
    assert_same(found, TorchEngine(model).search(sources, DecodingOptions(beam=3, nbest=2, batch_size=1)))
    with ThreadPoolExecutor(1) as new_thread:
        assert [torch.get_num_threads(), new_thread.submit(torch.get_num_threads).result()] == [2, 2]


def test_a_small_call_takes_fewer_threads_while_workers_are_busy(two_threads):
    def threads_of_one_item():
        with side_by_side(lambda _: torch.get_num_threads(), [1], workers=2) as results:
            return list(results)

    with side_by_side(str, [1, 2], workers=2):
        assert threads_of_one_item() == [1]
    assert threads_of_one_item() == [2]


def test_an_interruption_stops_both_workers(model, sources, two_threads, monkeypatch):
    """Every batch but the first has steps that never end it."""
    real_step = Search.step
    monkeypatch.setattr(Search, "step", lambda search: search.steps == longest and real_step(search))
    longest = output_limit(max(map(len, sources)), model.max_length)
    threads = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        TorchEngine(model).search(sources, SMALL_BATCHES, on_searched=mock.Mock(side_effect=KeyboardInterrupt))
    assert threading.active_count() == threads


@pytest.mark.parametrize("name", ["torch", "ctranslate2"])
@torch.no_grad()
def test_the_decoder_starts_from_the_token_that_the_folder_names(tmp_path, sources, name):
    config = json.loads((untrained_model(tmp_path) / "config.json").read_bytes())
    config["tokenizer"]["decoder_start_id"] = start = 0  # the end mark, as in M2M-100
    (tmp_path / "config.json").write_text(json.dumps(config))
    engine = start_engine(tmp_path, name)
    ((ids, score),) = engine.search([sources[3]], DecodingOptions(beam=1))[0]
    plain = engine.model.network
    states = plain(Tokens.padded([[*sources[3], 0]]), Tokens.padded([[start, *ids]]))
    expected = float(plain.logits(states)[0].log_softmax(-1)[range(len(ids) + 1), [*ids, 0]].mean())
    assert [score, *engine.score([sources[3]], [ids])] == pytest.approx([expected, expected], abs=1e-4)


@pytest.mark.parametrize("graphs", [None, CpuGraphs()])
def test_a_frame_forces_the_start_of_the_target_without_scoring_it(model, sources, graphs):
    """NLLB starts a target with its language, and mBART ends a source with its own."""
    eos, start = model.tokenizer.eos_id, model.tokenizer.decoder_start_id
    frames = {
        Direction("en", code): Frame((), (eos, 300), (start, 301, token)) for code, token in [("de", 302), ("fr", 303)]
    }
    framed = replace(model, tokenizer=copy.copy(model.tokenizer))
    framed.tokenizer.frame = frames.__getitem__
    engine = TorchEngine(framed, graphs)
    for direction, frame in frames.items():
        found = engine.search(sources[:3], SMALL_BATCHES, direction=direction)
        for source, ((ids, score), _) in zip(sources[:3], found, strict=True):
            states = model.network(Tokens.padded([[*source, eos, 300]]), Tokens.padded([[*frame.target_start, *ids]]))
            log_probs = model.network.logits(states)[0, 2:].log_softmax(-1)
            expected = log_probs[range(len(ids) + 1), [*ids, eos]].mean().item()
            assert [score, *engine.score([source], [ids], direction)] == pytest.approx([expected] * 2, abs=1e-4)


@pytest.mark.cuda
def test_cuda_graphs_equal_the_search_on_a_cpu(model, sources):
    graphed = TorchEngine(moved(model, "cuda"), Graphs()).search(sources, SMALL_BATCHES)
    assert_same(graphed, TorchEngine(moved(model, "cuda")).search(sources, SMALL_BATCHES))
    assert_scored_alike(graphed, sources, TorchEngine(model), 1e-2)


@pytest.mark.cuda
def test_the_half_precision_engine_reports_nearly_the_true_scores(model, sources):
    found = TorchEngine.fastest(model, torch.device("cuda"), cuda_graphs=True).search(sources, SMALL_BATCHES)
    assert_scored_alike(found, sources, TorchEngine(model), 0.1)
    assert (model.network.device.type, model.network.dtype) == ("cpu", torch.float32)
