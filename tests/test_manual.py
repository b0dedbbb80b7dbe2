"""The manual is our promise of compatibility, so its examples run, and the names and links in it exist."""

import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack, chdir
from functools import cache
from pathlib import Path
from unittest import mock
from xml.sax.saxutils import escape

import pytest
import typer
from helpers import run_mt, sample_lines, short_translations
from markdown_it import MarkdownIt
from server.serving import serving_command

import mt
from mt.cli import app
from mt.settings.loading import load_settings
from mt.settings.schema import Settings

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)

# A command is not run if it installs, starts several processes, downloads, or reads the benchmarks' corpora.
NOT_RUN = re.compile(r"^(pip|make|torchrun) |Helsinki-NLP/|google-t5/|facebook/|wmt14|corpora")
OTHER_PROGRAMS = ("sacrebleu ", "torchrun ", "python -m benchmarks.", "pytest ")  # their options are not ours
SERVER_IN_THE_MANUAL = "localhost:5000"
SHORT_BUDGET = {"steps": 3, "epochs": None, "minutes": None}
SMALL_MODEL = ["model.width=32", "model.encoder_layers=2", "model.decoder_layers=2", "tokenizer.vocab_size=500"]


@cache
def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def code_blocks(page):
    return [(token.info, token.content) for token in tokens(page) if token.type == "fence"]


def words_of(line):
    """Split a line as a shell does. A comment starts only at the start of a word, unlike in `shlex`."""
    return shlex.split(re.sub(r"(?:^|\s)#.*", "", line))


def commands(block):
    return [line for line in block.splitlines() if words_of(line)]


def inline_code(page):
    return [child.content for token in tokens(page) for child in token.children or [] if child.type == "code_inline"]


def write(name, *lines):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def write_example_files():
    """Write every file that an example reads. The sample corpus also plays the other languages."""
    english, german = sample_lines("valid.en"), sample_lines("valid.de")
    for split, lines in {"train": slice(100), "val": slice(100, 104), "test": slice(104, 108)}.items():
        write(f"corpus/{split}.en", *english[lines])
        write(f"corpus/{split}.de", *german[lines])
        for language, targets in {"quy": german, "aym": [line.lower() for line in german]}.items():
            write(f"andes/{language}/{split}.es", *english[lines])
            write(f"andes/{language}/{split}.{language}", *targets[lines])
    write("stories.de", *german[110:120])
    write("stories.txt", *german[110:120])
    write("old.de", *german[120:124])
    write("news.en", "A dog runs.", "The king sees 2 cats.")
    write("dictionary.tsv", "en\tde", "dog\tHund", "king\tKönig")
    write("terms.csv", "en,de", "dog,Vierbeiner")
    write("messages.pot", 'msgid "Open %s"', 'msgstr ""')
    write("site/en/index.html", "<p>A <b>dog</b> runs.</p>")
    write_documents(english, german)
    units = [
        f'<tu><tuv xml:lang="en"><seg>{escape(en)}</seg></tuv><tuv xml:lang="de"><seg>{escape(de)}</seg></tuv></tu>'
        for en, de in zip(english[130:170], german[130:170], strict=True)
    ]
    write("memory.tmx", '<tmx version="1.4"><header srclang="en"/><body>', *units, "</body></tmx>")


def write_documents(english, german):
    """Write documents to align, and scripture."""
    for language, lines in {"en": english, "de": german, "sw": german, "amo": german}.items():
        for name in (f"guide.{language}.md", f"letters/{language}/1.txt", f"health/{language}/water.txt"):
            write(name, "\n\n".join(lines[170:200]))
        write(f"film.{language}.srt", *(f"0:{n:02}:00,0 --> 0:{n:02}:05,0\n{lines[n]}\n" for n in range(20)))
        for book, verses in {"41-MAT": lines[:60], "49-GAL": lines[60:64], "60-JAS": lines[64:68]}.items():
            write(f"{language}/{book}.usfm", "\\c 1", *(f"\\v {n} {verse}" for n, verse in enumerate(verses, 1)))
    write("en/08-RUT.usfm", "\\id RUT", "\\c 1", "\\v 1 A dog runs.")


@pytest.fixture(scope="module")
def _short_training():
    """Replace every training budget with a few steps of a small model. The `mt train` command calls `mt.train` too."""
    train = mt.train

    def train_briefly(*arguments, overrides=(), **options):
        inherits_its_size = options.get("init_from") or options.get("teacher")
        size = [] if inherits_its_size else SMALL_MODEL
        with short_translations():
            return train(*arguments, overrides=[*overrides, *size], **options | SHORT_BUDGET)

    with mock.patch("mt.train", train_briefly):
        yield


@pytest.fixture(scope="module")
def example_folder(tmp_path_factory, _short_training):
    """The example files, and the model that the README's first command trains."""
    folder = tmp_path_factory.mktemp("manual")
    with chdir(folder):
        write_example_files()
        mt.train("corpus/train", source_lang="en", target_lang="de", output="runs/de")
        shutil.copytree("runs/de", "runs/demo")  # test_demo.py runs the real `mt demo`
    return folder


class Shell:
    """Run a page's commands. `mt` runs in this process, and `mt serve` runs until the page ends."""

    def __init__(self, servers):
        self.servers = servers
        self.server = None

    def run(self, line):
        """Return what the command prints, after checking that it succeeds."""
        words = words_of(line)
        if words[:2] == ["mt", "serve"]:
            self.server = self.servers.enter_context(serving_command(*words[2:]))
            assert self.server.get("/health").json() == {"status": "ok"}
            return ""
        if words[0] == "mt":
            return self._run_mt(line)
        if words[0] == "curl":
            assert words[1].startswith(SERVER_IN_THE_MANUAL)
            line = line.replace(SERVER_IN_THE_MANUAL, self.server.url) + " --fail --noproxy '*'"
        if words[0] == "python":
            line = line.replace("python", shlex.quote(sys.executable), 1)
        return self._run_in_bash(line)

    def _run_mt(self, line):
        command, _, pipeline = line.partition(" | ")
        command, _, input_file = command.partition(" < ")
        stdin = Path(input_file).read_bytes() if input_file else b""
        result = run_mt(*words_of(command)[1:], stdin=stdin)
        assert result.returncode == 0, f"{line}\n{result.stderr}"
        return self._run_in_bash(pipeline, result.stdout) if pipeline else result.stdout

    def _run_in_bash(self, line, stdin=""):
        result = subprocess.run(["bash", "-c", line], input=stdin, capture_output=True, encoding="utf-8")
        assert result.returncode == 0, f"{line}\n{result.stderr}"
        return result.stdout


def check_arguments(line):
    """Parse the arguments of an `mt` command, which raises an error for a wrong one, but do not run it."""
    words = words_of(line)
    if "mt" in words:
        name, *arguments = words[words.index("mt") + 1 :]
        typer.main.get_command(app).commands[name].make_context(name, arguments)


def documented_fields(page):
    """Return the JSON field names in the first column of the page's tables that have the header `Field`."""
    tables = re.findall(r"^\| Field \|.*?\n\n", page.read_text(encoding="utf-8") + "\n", re.MULTILINE | re.DOTALL)
    first_cells = [row.split("|")[1] for table in tables for row in table.strip().splitlines()[2:]]
    return set(re.findall(r"\w+", " ".join(first_cells)))


@each_page
def test_the_examples_run_and_print_the_documented_fields(page, example_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(example_folder, tmp_path / "copy"))
    printed = ""
    python_variables = {}
    with ExitStack() as servers:
        shell = Shell(servers)
        for language, block in code_blocks(page):
            assert language or not block.startswith("mt "), f"Mark this block as sh, so that it is run:\n{block}"
            if language == "python":
                exec(block, python_variables)
            elif language == "yaml":
                write("settings.yaml", block)
                load_settings("settings.yaml", [], {})
            elif language == "sh":
                for line in commands(block):
                    if NOT_RUN.search(line):
                        check_arguments(line)
                    else:
                        printed += shell.run(line)
    assert {field for field in documented_fields(page) if f'"{field}":' not in printed} == set()


def options_of(command):
    options = {name for parameter in command.params for name in (*parameter.opts, *parameter.secondary_opts)}
    return options.union(*map(options_of, getattr(command, "commands", {}).values()))


def test_every_option_in_the_manual_exists():
    texts = [code for page in PAGES for code in inline_code(page) if not code.startswith(OTHER_PROGRAMS)]
    named = set(re.findall(r"(?<!\S)--[a-z][\w-]*", " ".join(texts)))
    assert "--beam" in named
    assert named - options_of(typer.main.get_command(app)) == {"--help"}


def settings_named_in(page):
    """Return the `section.key` names on a page. In a list, `.key` continues the section before it."""
    sections = "|".join(Settings.model_fields)
    text = page.read_text(encoding="utf-8")
    named = set()
    for section, keys in re.findall(rf"[` ']({sections})(\.\w+(?:`(?:,|\s|and)+`\.\w+)*)", text):
        named |= {section + key for key in re.findall(r"\.\w+", keys)}
    file_names = {"model.safetensors", "model.bin", "tokenizer.model"}
    return {name for name in named - file_names if not name.endswith((".py", ".png", ".md"))}


def test_every_setting_in_the_manual_exists_and_none_is_missing():
    existing = set(Settings().flat())
    assert settings_named_in(ROOT / "docs" / "settings.md") == existing
    assert set().union(*map(settings_named_in, PAGES)) == existing


def anchors(page):
    """Return the anchors that GitHub gives to a page's headings."""
    found = tokens(page)
    headings = [found[index + 1].content for index, token in enumerate(found) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def relative_links(page):
    children = [child for token in tokens(page) for child in token.children or []]
    links = [child.attrs.get("href") or child.attrs.get("src") for child in children]
    links += re.findall(r'<img src="([^"]+)"', page.read_text(encoding="utf-8"))
    return [link for link in links if link and "://" not in link]


@each_page
def test_links_arrive(page):
    for link in relative_links(page):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    assert {ROOT / link for link in relative_links(README)} >= set(PAGES) - {README}
