import pytest
from server.serving import serving
from translation.scripted import ScriptedEngine


@pytest.fixture(autouse=True)
def _no_settings_from_outside(monkeypatch):
    monkeypatch.delenv("MT_API_KEY", raising=False)
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture(scope="module")
def client():
    """A client of a server for en-de, de-en and en-pt-BR. The last model has the language codes of MarianMT."""
    back = ScriptedEngine(lambda text: text.replace("Hund", "dog"), ("de", "en"))
    brazilian = ScriptedEngine(lambda text: text.replace("dog", "cachorro"), ("eng", "pob"))
    with serving(ScriptedEngine(), back, brazilian) as client:
        yield client
