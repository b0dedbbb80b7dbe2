"""`mt plot training`."""

import json
from pathlib import Path

import pytest
from runs import metrics, train, write_corpus


def trained(step, loss, seconds):
    return {"step": step, "epoch": step / 20, "loss": loss, "target_tokens": 100 * step, "seconds": seconds}


def validated(step, bleu, seconds):
    totals = {"step": step, "epoch": step / 20, "target_tokens": 100 * step, "seconds": seconds}
    return totals | {"valid_loss": 3, "valid_bleu": bleu, "valid_chrf": 2 * bleu}


def run(name, rows):
    Path(name).mkdir()
    lines = (row if isinstance(row, str) else json.dumps(row) + "\n" for row in rows)
    Path(name, "metrics.jsonl").write_text("".join(lines))
    return name


def curves(result):
    return [[line.get_xydata().tolist() for line in axes.lines] for axes in result.figure.axes]


def test_loss_scores_and_speed_of_a_damaged_log(plot):
    rows = [trained(10, 6, 10), trained(20, None, 12), validated(20, 5, 12), '{"step": 50, "lo\n']
    result = plot("training", run("run", [*rows, trained(30, 4, 16), trained(40, float("nan"), 21), '{"step": 5']))
    assert curves(result) == [
        [[[10, 6], [30, 4]], [[20, 3]]],
        [[[20, 5]], [[20, 10]]],
        [[[10, 100], [20, 500], [30, 250], [40, 200]]],
    ]
    assert "line 4: not a valid log entry. Lines skipped for this reason: 1." in result.stderr


def test_the_log_of_a_real_run_that_was_continued(plot, tmp_path):
    corpus = write_corpus(tmp_path / "data")
    folder = tmp_path / "run"
    for steps in (4, 8):
        train(corpus, folder, "--steps", steps)
    result = plot("training", folder)
    (loss, valid_loss), (bleu, chrf), (speed,) = curves(result)
    for curve, key in ((loss, "loss"), (valid_loss, "valid_loss"), (bleu, "valid_bleu"), (chrf, "valid_chrf")):
        assert curve == [[row["step"], row[key]] for row in metrics(folder, key)]
    steps = [step for step, _ in loss]
    assert steps == sorted({4, 8, *steps})
    assert [step for step, tokens_a_second in speed if tokens_a_second > 0] == steps
    assert "Warning" not in result.stderr


def test_several_runs_keep_their_names_as_text(plot):
    names = [run("_old", [trained(10, 6, 30)]), run("$^{$", [trained(10, 5, 60), trained(20, 4, 120)])]
    result = plot("training", *names, "--by", "minute", output="out.pdf")
    assert curves(result)[:2] == [[[[0.5, 6]], [[1, 5], [2, 4]]], []]
    assert [text.get_text() for text in result.figure.legends[0].texts] == names
    assert Path("out.pdf").read_bytes().startswith(b"%PDF")


def test_a_long_log_is_averaged(plot):
    rows = [trained(step, 2 + step % 2, step) for step in range(1, 1201)]
    assert {loss for _, loss in curves(plot("training", run("run", rows)))[0][0]} == {2.5}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent"], "not found"),
        (["."], "metrics.jsonl"),
        (["new"], "no training steps"),
        (["new", "--by", "x"], "--by"),
    ],
)
def test_refusals(plot, arguments, message):
    run("new", ["[]\n", '{"step": "one"}\n'])
    result = plot("training", *arguments)
    assert (result.returncode, Path("out.png").exists()) == (1, False)
    assert message in result.stderr
