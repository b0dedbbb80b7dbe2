import pytest
from helpers import untrained_model
from translation.scripted import ScriptedEngine


@pytest.fixture(scope="session")
def untrained(tmp_path_factory):
    return untrained_model(tmp_path_factory.mktemp("untrained"), max_length=48, encoder_layers=1, decoder_layers=1)


@pytest.fixture
def scripted(monkeypatch):
    """The engine that `mt translate` gets, whichever model it names."""
    engine = ScriptedEngine()
    monkeypatch.setattr("mt.translation.translator.start_engine", lambda *arguments, **options: engine)
    return engine
