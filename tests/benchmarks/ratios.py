"""Draw docs/ratios.png from the first table of docs/performance.md."""

from matplotlib.figure import Figure

from adaptrace.plotting import BLUE, GREY, save, styled
from tests.locations import ROOT


def headline_rows():
    """Each job's name, with its measured ratio, its least acceptable one, and its aim."""
    table = (ROOT / "docs/performance.md").read_text().split("|---", 1)[1].split("\n\n")[0]
    for line in table.splitlines()[1:]:
        job, _peer, *ratios = line.strip("| ").split(" | ")
        yield job, *(float(ratio.replace(",", "")) for ratio in ratios)


@styled()
def figure():
    jobs, ours, least, aims = zip(*headline_rows(), strict=True)
    figure = Figure((7, 2.6))
    axes = figure.add_subplot(xscale="log", xlim=(1, 3 * max(ours)))
    axes.barh(jobs, ours, 0.55, color=BLUE, label="measured")
    axes.plot(least, jobs, "|", color="white", ms=12, mew=2)
    axes.plot(aims, jobs, "D", color="white", mec=GREY, ms=6, label="aim")
    for job, ratio, aim in zip(jobs, ours, aims, strict=True):
        axes.text(1.15 * max(ratio, aim), job, f"{ratio:,g}", va="center")
    axes.set(xlabel="times as fast as the fastest peer (white lines: the least that we accept)")
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.invert_yaxis()
    axes.legend(loc="upper right")
    return figure


if __name__ == "__main__":
    save(figure(), [ROOT / "docs/ratios.png"])
