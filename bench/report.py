"""The results as Markdown and as a chart."""

from __future__ import annotations

import os
import platform
import re
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean

from limits import CACHE_SIZES, Limits
from workloads import HEADLINE, NEIGHBOURS, Workload

RIVALS = ("PyTorch", "ONNX Runtime")
COLOURS = ("#d9480f", "#495057", "#1971c2", "#74c0fc", "#ced4da")


@dataclass
class Results:
    limits: Limits
    thread_counts: list[int]
    versions: dict[str, str] = field(default_factory=dict)
    # By workload's name and thread count, and then by runtime.
    microseconds: dict[tuple[str, int], dict[str, float]] = field(default_factory=dict)
    # The (workload's name, runtime) that ran float32 weights in place of the workload's.
    substitutes: set[tuple[str, str]] = field(default_factory=set)

    def among(self, workloads: list[Workload]) -> list[Workload]:
        return [w for w in workloads if (w.name, self.thread_counts[0]) in self.microseconds]

    def speedup(self, w: Workload, threads: int, peers: tuple[str, ...], of: str = "wick") -> float:
        """Over the fastest of these peers."""
        times = self.microseconds[w.name, threads]
        return min(times[peer] for peer in peers if peer in times) / times[of]


def row(cells: list[str]) -> str:
    return "| " + " | ".join(cells) + " |"


def threads_phrase(threads: int) -> str:
    return f"{threads} thread{'s' if threads > 1 else ''}"


def time_cell(results: Results, w: Workload, threads: int, runtime: str) -> str:
    times = results.microseconds[w.name, threads]
    if runtime not in times:
        return ""
    text = f"{times[runtime]:,.0f}" + (
        " (fp32)" if (w.name, runtime) in results.substitutes else ""
    )
    return f"**{text}**" if times[runtime] == min(times.values()) else text


def table(results: Results, workloads: list[Workload], threads: int) -> str:
    runtimes = [
        runtime
        for runtime in results.versions
        if any(runtime in results.microseconds[w.name, threads] for w in workloads)
    ]
    peer_groups = {"× PyTorch or ONNX Runtime": RIVALS, "× any peer": tuple(runtimes[1:])}
    heads = ["workload", "layer", "steps × batch", *runtimes, *peer_groups]
    heads += ["share of limit"] * (threads == 1)
    lines = [row(heads), row(["---"] * 2 + ["---:"] * (len(heads) - 2))]
    for w in workloads:
        cells = [w.name, w.describe(), f"{w.steps} × {w.batch}"]
        cells += [time_cell(results, w, threads, runtime) for runtime in runtimes]
        cells += [f"{results.speedup(w, threads, peers):.2f}" for peers in peer_groups.values()]
        if threads == 1:
            least = results.limits.least_microseconds(w)
            cells.append(f"{least / results.microseconds[w.name, 1]['wick']:.0%}")
        lines.append(row(cells))
    means = [
        f"**{geometric_mean(results.speedup(w, threads, peers) for w in workloads):.2f}**"
        for peers in peer_groups.values()
    ]
    blanks = [""] * (2 + len(runtimes))
    lines.append(row(["geometric mean", *blanks, *means] + [""] * (threads == 1)))
    return "\n".join(lines)


def processor() -> str:
    path = Path("/proc/cpuinfo")
    facts = dict(re.findall(r"^(.+?)\s*: (.*)$", path.read_text() if path.exists() else "", re.M))
    if "model name" not in facts:
        return platform.machine()
    return f"{facts['model name']} (family {facts.get('cpu family')}, model {facts.get('model')})"


def machine(results: Results) -> str:
    limits = results.limits
    rates = [f"{limits.gigabytes[size]:.0f} GB/s over {size >> 10:,} KB" for size in CACHE_SIZES]
    versions = ", ".join(f"{name} {version}" for name, version in results.versions.items())
    return (
        f"{processor()}, {os.cpu_count()} cores. One core does {limits.gigaflops:.0f} GFLOP/s, "
        f"and reads {', '.join(rates)}.\n{versions}."
    )


def markdown(results: Results) -> str:
    sections = [machine(results)]
    for title, group in (("Microseconds a call", HEADLINE), ("Neighbouring sizes", NEIGHBOURS)):
        for threads in results.thread_counts if results.among(group) else []:
            sections.append(f"### {title}, {threads_phrase(threads)}")
            sections.append(table(results, results.among(group), threads))
    return "\n\n".join(sections) + "\n"


def write_chart(results: Results, path: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "wick"})
    workloads, runtimes = results.among(HEADLINE), list(results.versions)
    figure = Figure(figsize=(10, 6), layout="constrained")
    panels = figure.subplots(1, len(results.thread_counts), sharex=True, sharey=True, squeeze=False)
    height = 0.85 / len(runtimes)
    for axes, threads in zip(panels[0], results.thread_counts):
        for index, (runtime, colour) in enumerate(zip(runtimes, COLOURS)):
            speeds = {
                place + index * height: results.speedup(w, threads, RIVALS, of=runtime)
                for place, w in enumerate(workloads)
                if runtime in results.microseconds[w.name, threads]
            }
            bars = axes.barh(
                list(speeds), list(speeds.values()), height, color=colour, label=runtime
            )
            if runtime == "wick":
                axes.bar_label(bars, fmt="%.2f", padding=3)
        axes.axvline(1, color="black", linewidth=0.5)
        axes.set_title(threads_phrase(threads))
        axes.margins(x=0.12)
        axes.spines[["top", "right"]].set_visible(False)
    first = panels[0][0]
    first.set_yticks([place + 0.35 for place in range(len(workloads))], [w.name for w in workloads])
    first.invert_yaxis()
    figure.legend(*first.get_legend_handles_labels(), loc="outside upper center", ncols=5)
    figure.supxlabel("Speed, where the faster of PyTorch and ONNX Runtime is 1", fontsize=10)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def publish(results: Results, docs: Path) -> None:
    page = docs / "performance.md"
    before, rest = page.read_text().split("<!-- results -->\n")
    after = rest[rest.index("<!-- end of results -->") :]
    page.write_text(f"{before}<!-- results -->\n{markdown(results)}{after}")
    write_chart(results, docs / "performance.svg")
