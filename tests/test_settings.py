import pytest

from mt import MtError
from mt.settings.loading import dump_settings, load_settings


def load(tmp_path, text, *overrides, encoding="utf-8"):
    (tmp_path / "c.yaml").write_bytes(text.encode(encoding))
    return load_settings(tmp_path / "c.yaml", overrides, {})


def test_options_beat_overrides_which_beat_the_preset():
    settings = load_settings("paper", ["model.heads=4", "training.seed=3"], {"training.seed": 4, "training.minutes": 2})
    assert (settings.model.width, settings.model.heads, settings.training.seed) == (512, 4, 4)
    assert (settings.training.steps, settings.training.minutes) == (None, 2)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_values_mean_what_they_say(tmp_path, encoding):
    text = "data:\r\n  target_lang: no\r\n  train: [007, größe]\r\nmodel:\r\ntraining:\r\n  learning_rate: 1e-3\r\n"
    settings = load(tmp_path, text, "cleaning.ratio=false", "data.valid=hf:a/b#test", encoding=encoding)
    assert (settings.data.target_lang, settings.data.train, settings.data.valid) == (
        "no",
        ["007", "größe"],
        "hf:a/b#test",
    )
    assert (settings.training.learning_rate, settings.cleaning.ratio) == (0.001, False)
    assert load(tmp_path, dump_settings(settings)) == settings


@pytest.mark.parametrize(
    ("text", "override", "message"),
    [
        ("training:\n  dropuot: 0.1", "", r"line 2: .* Did you mean 'training.dropout'"),
        ("trianing:\n  seed: 1", "", "Did you mean 'training.seed'"),
        ("", "model.dropout=0.1", "Did you mean 'training.dropout'"),
        ("training:\n  seed: 1\n  dropout: 2", "", "line 3: training.dropout cannot be '2'"),
        ("training:\n  seed: 1\n  seed: 2", "", "line 3: training.seed is given twice"),
        ("training:\n  steps: 1\n  epochs: 2", "", "only one of"),
        ("training:\n\tseed: 1", "", "line 2: this is not valid YAML"),
        ("- a list", "", "line 1"),
        ("data:\n  train: &a [*a]", "", "nested"),
        ("", "training.seed", "section.key=value"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, override, message):
    with pytest.raises(MtError, match=message):
        load(tmp_path, text, *filter(None, [override]))


def test_a_misspelt_preset_gets_the_nearest():
    with pytest.raises(MtError, match="Did you mean 'tiny'"):
        load_settings("tniy", [], {})
