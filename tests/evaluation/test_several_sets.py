"""Each --test is scored, as it would be alone."""

import re
from pathlib import Path

import lxml.html
import pytest
from helpers import run_mt, untrained_model

import mt

BOTH = ("--test", "news", "--test", "talks.tsv", "--beam", 1)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return untrained_model(tmp_path_factory.mktemp("model"))


@pytest.fixture(autouse=True)
def test_sets(in_scratch_folder, write):
    write("news.en", ["The dog runs.", "A cat sleeps."]), write("news.de", ["Der Hund läuft.", "Eine Katze schläft."])
    write("talks.tsv", ["en\tde", "A man sings.\tEin Mann singt."])


def test_each_set_has_the_result_that_it_has_alone(model, scores):
    alone = {test: mt.evaluate(model, test=test, beam=1) for test in ("news", "talks.tsv")}
    assert scores(model, *BOTH) == mt.evaluate(model, test=["news", Path("talks.tsv")], beam=1) == {"tests": alone}
    assert mt.evaluate(model, test=["news", "news"], beam=1) == alone["news"]


def test_the_table_and_the_report_have_each_set(model):
    lines = run_mt("evaluate", model, *BOTH, "--report", "report.html").stdout.splitlines()
    assert [re.split(r"\s{3,}", line)[0] for line in lines[:3]] == ["Test set", "news", "talks.tsv"]
    assert [line.partition(":")[2].strip() for line in lines[4:6]] == ["news, 2 sentences", "talks.tsv, 1 sentence"]
    page = lxml.html.document_fromstring(Path("report.html").read_bytes())
    assert page.xpath("//table[@class='scores']//td[1]/text()") == ["news", "talks.tsv"]
    sources = "//h2[.='{}: Sentences']/following-sibling::section[1]//dt[.='Source']/following-sibling::dd[1]/text()"
    assert sorted(page.xpath(sources.format("news"))) == ["A cat sleeps.", "The dog runs."]
    assert page.xpath(sources.format("talks.tsv")) == ["A man sings."]


@pytest.mark.parametrize("option", ["--hyp", "--ref", "-o"])
def test_a_file_of_lines_belongs_to_one_set(option, model, refusal, write):
    assert f"{option} has a line for each sentence of one" in refusal(model, *BOTH, option, write("lines", ["a", "b"]))
    assert Path("lines").read_text() == "a\nb\n"


def test_sets_with_the_same_sources_share_their_translations(scores, write):
    write("other.de", ["xxx", "yyy"])
    result = scores("--hyp", "news.de", "--test", "news", "--test", "news.en::other.de", "-s", "en", "-t", "de")
    assert [own["systems"][0]["chrf"] for own in result["tests"].values()] == [100, 0]


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
@pytest.mark.parametrize("name", ["news.de", "talks.tsv"])
def test_the_report_replaces_a_file_of_no_set(link, name, model, refusal):
    link(Path("report.html"), name)
    assert "also an input" in refusal(model, *BOTH, "--report", "report.html")
