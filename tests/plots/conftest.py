import pytest
from helpers import run_mt
from matplotlib.figure import Figure


@pytest.fixture
def plot(tmp_path, monkeypatch):
    """Run `mt plot`. The result also has the `figure` that was saved."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("mt.plots.picture.DPI", 40)  # quicker to draw
    saved, save = [None], Figure.savefig

    def keep(figure, *arguments, **options):
        saved.append(figure)
        save(figure, *arguments, **options)

    def plot(*arguments, output="out.png"):
        result = run_mt("plot", *arguments, "-o", output)
        result.figure = saved[-1]
        return result

    monkeypatch.setattr(Figure, "savefig", keep)
    return plot
