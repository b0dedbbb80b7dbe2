from translation.conftest import scripted, untrained  # noqa: F401 (fixtures)
