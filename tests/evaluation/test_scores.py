"""Scoring files, checked against sacreBLEU used directly."""

import gzip
import json
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest
from helpers import run_mt
from sacrebleu.metrics import BLEU, CHRF, TER
from sacrebleu.significance import PairedTest

import mt
from mt.evaluation import significance
from mt.evaluation.scores import Scorer

FILES = ("--hyp", "hyp", "--ref", "ref")
CHINESE = (
    ["今天的天气很好，我们去公园散步吧。", "他昨天买了三本书。"],
    ["今天天气很好，我们去公园吧。", "他昨天买了两本书。"],
)
THAI = ["วันนี้อากาศดีมากเราไปเดินเล่นกันเถอะ"], ["วันนี้อากาศดีเราไปเดินเล่นกัน"]


def test_scores_and_signatures_are_those_of_the_sacrebleu_command(write, scores, german, damage):
    # Nothing here may be cleaned, normalised or taken for a line end.
    odd = [unicodedata.normalize("NFD", "Die Tür ist schön grün."), "", "a\u2028b\x85c\td  e ", "doppelt", "doppelt"]
    write("ref", [*odd, *german])
    write("second", [*odd, *damage(german, 0.2, seed=2)])
    write("hyp", ["Die Tür ist schön grün.", "etwas", "a b c d e", "", "doppelt", *damage(german, 0.3)])
    command = [sys.executable, "-m", "sacrebleu", "ref", "second", "-i", "hyp", "-m", "bleu", "chrf", "ter", "-w", "9"]
    expected = json.loads(subprocess.run([*command, "-f", "json"], capture_output=True, check=True).stdout)
    result = scores(*FILES, "--ref", "second", "-t", "de", "--ter")
    for key, metric in zip(("bleu", "chrf", "ter"), expected, strict=True):
        assert result["systems"][0][key] == pytest.approx(metric["score"], abs=1e-8)
        assert result["signatures"][key] == metric["signature"]
    assert (result["sentences"], result["text_handling"]) == (65, None)


def test_word_order_2_is_sacrebleus_chrf_plus_plus(write, scores, german, damage):
    hypotheses = damage(german, 0.3)
    write("ref", german), write("hyp", hypotheses)
    result = scores(*FILES, "--chrf-word-order", 2)
    metric = CHRF(word_order=2)
    assert result["systems"][0]["chrf"] == pytest.approx(metric.corpus_score(hypotheses, [german]).score, abs=1e-8)
    assert result["signatures"]["chrf"] == str(metric.get_signature())
    assert "chrF++" in run_mt("evaluate", *FILES, "--chrf-word-order", 2).stdout


def test_test_data_is_only_decoded(write, scores, german, damage):
    references = [unicodedata.normalize("NFD", line) for line in german] + ["", "Kopie", "Kopie"]
    hypotheses = [*damage(german, 0.2), "etwas", "Kopie", "anders"]
    write("test.en", ["The same source."] * len(german) + ["Nothing.", "Kopie", ""])
    write("test.de", references)
    system = scores("--hyp", write("hyp", hypotheses), "--test", "test", "-s", "en", "-t", "de")["systems"][0]
    assert system["bleu"] == BLEU().corpus_score(hypotheses, [references]).score
    assert system["chrf"] == CHRF().corpus_score(hypotheses, [references]).score


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.rstrip("\n").encode(),
        lambda text: gzip.compress(text.encode()),
    ],
    ids=["bom-crlf", "utf-16", "no-last-newline", "gzip"],
)
def test_how_a_file_was_saved_does_not_change_the_score(write, scores, german, damage, save):
    write("ref", german), write("hyp", damage(german, 0.2))
    expected = scores(*FILES, "-t", "de")
    for path in map(Path, ("ref", "hyp")):
        path.write_bytes(save(path.read_text(encoding="utf-8")))
    assert scores(*FILES, "-t", "de") == expected


@pytest.mark.parametrize("longer", ["hyp", "ref"])
def test_blank_lines_at_the_end_are_not_a_difference_in_length(write, scores, german, damage, longer):
    files = {"ref": german, "hyp": damage(german, 0.2)}
    for name, lines in files.items():
        write(name, [*lines, "", " "] if name == longer else lines)
    assert scores(*FILES, "-t", "de")["systems"][0]["bleu"] == BLEU().corpus_score(files["hyp"], [german]).score


def test_python_returns_what_json_prints(write, scores, german, damage):
    write("ref", german), write("hyp", damage(german, 0.2))
    assert mt.evaluate(hyp=Path("hyp"), ref=["ref"], target_lang="de") == scores(*FILES, "-t", "de")


def test_scoring_files_does_not_wait_for_torch(write, german):
    write("ref", german), write("hyp", german)
    program = "import mt, sys; mt.evaluate(hyp='hyp', ref='ref'); print('torch' in sys.modules)"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert result.stdout == "False\n"


def test_lowercase_and_tokenize(write, scores, german):
    write("ref", german), write("hyp", [line.lower() for line in german])
    assert scores(*FILES, "-t", "de")["systems"][0]["bleu"] < 50
    result = scores(*FILES, "-t", "de", "--lowercase", "--tokenize", "intl")
    assert [result["systems"][0][key] for key in ("bleu", "chrf")] == pytest.approx([100, 100])
    assert "case:lc|eff:no|tok:intl" in result["signatures"]["bleu"]


@pytest.mark.parametrize(
    "language", [("-t", code) for code in ("zh", "zh-CN", "zho", "zh_TW", "cmn", "yue", "xx")] + [()]
)
def test_chinese_gets_its_tokenizer(write, scores, language):
    references, hypotheses = CHINESE
    write("ref", references), write("hyp", hypotheses)
    system = scores(*FILES, *language, "--ter")["systems"][0]
    assert system["bleu"] == BLEU(tokenize="zh").corpus_score(hypotheses, [references]).score > 30
    assert system["ter"] == TER(normalized=True, asian_support=True).corpus_score(hypotheses, [references]).score < 30


@pytest.mark.parametrize("code", ["th", "km", "lo", "my", "xx"])
def test_chrf_is_the_main_score_where_words_cannot_be_split(write, code):
    write("ref", THAI[0]), write("hyp", THAI[1])
    result = run_mt("evaluate", *FILES, "-t", code)
    assert "chrF is the main score" in result.stderr
    assert result.stdout.split()[:3] == ["System", "chrF", "BLEU"]


def test_warnings_about_the_text(write, german):
    write("ref", german), write("hyp", german)
    assert run_mt("evaluate", *FILES, "-t", "de").stderr == ""
    write("ref", [unicodedata.normalize("NFD", line) for line in german])
    assert "encode accents differently" in run_mt("evaluate", *FILES, "-t", "de").stderr
    write("ref", [line[:-1] + " ." for line in german])
    assert "look tokenized" in run_mt("evaluate", *FILES, "-t", "de").stderr
    assert run_mt("evaluate", *FILES, "-t", "de", "--tokenize", "none").stderr == ""
    write("ref", CHINESE[0]), write("hyp", CHINESE[1])
    assert "look like 'zh'" in run_mt("evaluate", *FILES, "-t", "de").stderr
    assert "cannot be trusted" in run_mt("evaluate", *FILES, "--hyp", "ref", "-t", "zh").stderr


def test_intervals_and_p_values_are_those_of_sacrebleu(write, scores, german, damage, monkeypatch):
    monkeypatch.delenv("SACREBLEU_SEED", raising=False)
    monkeypatch.setattr(significance, "CHUNK", 7)
    german = german[:59]  # an odd number, which leaves half a random word over after each resample
    systems = [(f"s{seed}", damage(german, share, seed)) for seed, share in enumerate([0.3, 0.28, 0.1])]
    metrics = {"bleu": BLEU(), "chrf": CHRF(), "ter": TER()}
    _, expected = PairedTest(systems, metrics, [german], test_type="bs")()
    files = [part for name, lines in systems for part in ("--hyp", write(name, lines))]
    found = scores(*files, "--ref", write("ref", german), "-t", "de", "--ter")["systems"]
    for key, name in (("bleu", "BLEU"), ("chrf", "chrF2"), ("ter", "TER")):
        assert [each["margins"][key] for each in found] == pytest.approx([x.ci for x in expected[name]], abs=1e-3)
        assert [each["p_values"][key] for each in found[1:]] == [x.p_value for x in expected[name][1:]]
    assert found[0]["p_values"] is None
    assert found[2]["p_values"]["bleu"] < 0.01 < 0.05 < found[1]["p_values"]["bleu"]


def test_identical_outputs_are_never_significant(write, scores, german, damage):
    write("ref", german), write("hyp", damage(german, 0.3)), write("copy", damage(german, 0.3))
    arguments = (*FILES, "--hyp", "copy", "--hyp", "ref", "-t", "de", "--ter")
    assert scores(*arguments)["systems"][1]["p_values"] == {"bleu": 1, "chrf": 1, "ter": 1}
    rows = run_mt("evaluate", *arguments).stdout.splitlines()[1:4]
    assert [(row.split()[0], row.count("*")) for row in rows] == [("hyp", 0), ("copy", 0), ("ref", 3)]


def test_the_table_is_aligned_and_keeps_names_as_text(write, german):
    write("ref", german), write("1e3", german), write("007", german)
    assert run_mt("evaluate", "--hyp", "1e3", "--hyp", "007", "--ref", "ref", "-t", "de").stdout.splitlines()[:5] == [
        "System   BLEU            p       chrF            p       Length",
        "1e3      100.00 ± 0.00           100.00 ± 0.00           1.000",
        "007      100.00 ± 0.00   1.000   100.00 ± 0.00   1.000   1.000",
        "",
        "Test set: ref, 60 sentences",
    ]


@pytest.mark.parametrize(
    ("code", "line"),
    [("zh", "他买了书"), ("ja", "彼は本を買った"), ("ko", "그는 책을 샀다"), ("th", "หนังสือ"), ("bo", "དཔེ་ཆ")],
)
def test_the_references_script_names_a_language(write, code, line):
    write("ref", [line]), write("hyp", [line])
    assert f"look like '{code}'" in run_mt("evaluate", *FILES, "-t", "de").stderr


def test_blank_translations_score_zero(write, scores, german):
    write("ref", german), write("hyp", [""] * len(german))
    system = scores(*FILES, "-t", "de", "--report", "report.html")["systems"][0]
    assert (system["bleu"], system["chrf"], system["length_ratio"]) == (0, 0, 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--hyp short --ref ref", "short has 59 lines, but ref has 60"),
        ("--hyp ref --ref short", "ref has 60 lines, but short has 59"),
        ("--hyp hyp --ref ref --ref short", "short has 59 lines, but ref has 60"),
        ("--hyp empty --ref empty", "empty has no reference translations"),
        ("--hyp long --ref ref --ter", "Sentence 60 of long has 501 words"),
        ("--hyp absent --ref ref", "absent"),
        ("--hyp hyp", "--ref FILE"),
        ("--ref ref", "nothing to score"),
        ("--hyp hyp short --ref ref", "Put --hyp before each file"),
        ("--hyp hyp --ref ref --raw", "--raw applies to a MODEL"),
        ("--hyp hyp --ref ref --beam 2", "--beam applies to a MODEL"),
        ("--hyp hyp --ref ref -o out", "-o applies to a MODEL"),
        ("--hyp hyp --ref ref --tokenize 13b", "Did you mean '13a'?"),
        ("--hyp hyp --ref ref --report hyp", "hyp is also an input"),
        ("--hyp hyp --ref ref --report ./ref", "ref is also an input"),
        ("--hyp hyp --ref ref --report .", "is a folder"),
        ("--hyp hyp --ref ref --report ref/report.html", "is a file, not a folder"),
    ],
)
def test_refusals(write, refusal, german, arguments, message):
    write("ref", german), write("hyp", german), write("short", german[1:]), write("empty", [])
    write("long", [*german[1:], "Wort " * 501])
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in refusal(*arguments.split(), "-t", "de")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(("code", "module", "extra"), [("ja-JP", "MeCab", "ja"), ("kor", "mecab_ko", "ko")])
def test_a_missing_tokenizer_names_its_extra(monkeypatch, code, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(mt.MtError, match=rf"pip install '\.\[{extra}\]'"):
        Scorer(code)
    assert Scorer(code, tokenize="char").main_metric == "bleu"


def test_validation_scores_as_evaluation_does(write, scores):
    references, hypotheses = CHINESE
    result = scores("--hyp", write("hyp", hypotheses), "--ref", write("ref", references), "-t", "zh-CN")
    validation = Scorer("zh-CN").score(hypotheses, [references])
    assert (validation.bleu, validation.signatures) == (result["systems"][0]["bleu"], result["signatures"])
    with pytest.raises(mt.MtError, match="1 translations but 2 references"):
        Scorer("zh").score(hypotheses[:1], [references])


def test_even_an_empty_glossary_is_refused_without_a_model():
    with pytest.raises(mt.MtError, match="--glossary applies to a MODEL"):
        mt.evaluate(hyp="hyp.de", ref="ref.de", target_lang="de", glossary={})
