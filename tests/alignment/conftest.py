from corpus.conftest import survey, write  # noqa: F401 (fixtures)
from translation.conftest import scripted  # noqa: F401
