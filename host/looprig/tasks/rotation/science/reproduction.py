"""The paper's figures beside those of the trial-level models, which make no reaches for this."""

from collections.abc import Iterator, Sequence

import numpy as np
from pydantic import Field

from looprig.analysis.reporting.measures import Measure
from looprig.analysis.reporting.report import Report, panels
from looprig.analysis.science import Claim, Reproduction, Simulate
from looprig.analysis.workers import Workers
from looprig.engine.task import Settings
from looprig.tasks.rotation.agents import Default, Metropolis, StateSpace
from looprig.tasks.rotation.schedule import CYCLE, Schedule, restarts
from looprig.tasks.rotation.science import figures
from looprig.tasks.rotation.science.analysis import MEASURES
from looprig.tasks.rotation.science.measures import (
    BETAS,
    BIASES,
    MIXTURES,
    Robustness,
    Subject,
    Test,
    person,
    pooled,
)
from looprig.tasks.rotation.science.reaches import Reaches
from looprig.tasks.rotation.science.thermodynamics import Works, well

_PEOPLE = 10
_TABLE_2 = (2.35, 2.18, 0.53, 3.31, 5.02, 17.63, 197.61)
_TABLE_3 = (11.68, 10.78, 8.75, 6.04, 5.02)
_GROUP_TOLERANCE = 0.8  # about three times the SD of d between groups of ten
_NARROW = "the paper's start is far narrower than equilibrium, so the theorems do not hold for it"
_SMOOTHED = "smoothing the densities flattens the curve; the logistic slope is free of that"

_PASSING, _DISTANCE = "Of ten people, with {}.", "Of the mean curve from Crooks's line."
_OF_THE_PAPER = {
    "crooks_slope": Measure("Crooks's slope", "Of the log ratio of forward and backward work."),
    "crooks_intercept": Measure("Crooks's intercept", "That log ratio at a work of 0."),
    "jarzynski_low": Measure("Jarzynski interval, low end", "With 20 cycles."),
    "jarzynski_high": Measure("Jarzynski interval, high end", "With 20 cycles."),
    "people_adapted": Measure("People who adapt", _PASSING.format("an adaptation above 50%")),
    "not_rejected_main": Measure("Not rejected", _PASSING.format("the fitted loss")),
    "not_rejected_mexican_hat": Measure("Not rejected, A", _PASSING.format("a wrong loss")),
    "not_rejected_redrawn": Measure("Not rejected, B", _PASSING.format("redrawn responses")),
    **{
        f"distance_b_{bias}_beta_{beta}": Measure(f"Distance at b = {bias}, β = {beta}", _DISTANCE)
        for bias in BIASES
        for beta in BETAS
    },
    **{
        f"distance_lambda_{share}": Measure(
            f"Distance with {share:.0%} of the true loss", _DISTANCE
        )
        for share in MIXTURES
    },
}


class Options(Settings):
    """The options of `reproduce` for the rotation task."""

    runs: int = Field(default=10, ge=1, le=1000, description="Of each simulation, to average.")
    seed: int = Field(default=1, ge=0, le=2**50)


def responses_of(parameters: Metropolis | StateSpace, solutions: list[float], seed: int) -> Reaches:
    """Simulates one model's responses to a schedule."""
    responses = parameters.model(seed).respond(solutions, restarts(solutions))
    return Reaches(f"seed {seed}", np.array(solutions), np.array(responses))


def sampler_works(start: str, cycles: int, seed: int) -> Works:
    """The works of a Metropolis sampler over so many cycles."""
    sampler = Metropolis.model_validate({"start": start})
    return Works.of(responses_of(sampler, [*map(float, CYCLE)] * cycles, seed).runs(), well(0))


def ten_agents(seed: int) -> list[Subject]:
    """Simulates and analyses ten default agents, in place of the paper's ten people."""
    seeds = range(_PEOPLE * seed, _PEOPLE * (seed + 1))
    return [
        person(responses_of(Default(), Schedule().solutions(), agent_seed)) for agent_seed in seeds
    ]


def reproduce(simulate: Simulate, options: Options, workers: Workers) -> Reproduction:
    """Simulates the sampler and groups of agents, and compares them with the paper."""
    seeds = range(options.seed, options.seed + options.runs)
    groups = [ten_agents(seed) for seed in seeds]
    grids = [Robustness.of(pooled(group).runs) for group in groups]
    claims = [*_sampler_claims(seeds), *_group_claims(groups, grids)]

    def draw(report: Report) -> None:
        figure, axes = panels(2, 2, height=3.2, width=5.25)
        for ax, start in zip(axes, ("literal", "exact"), strict=True):
            figures.crooks(ax, Test(sampler_works(start, 1000, options.seed), 1))
            ax.set_title(f"Metropolis, {start} start")
        report.figure(figure, f"Figure 2A, from 1000 cycles. In both, {_SMOOTHED}.")
        figures.draw_hysteresis(report, pooled(groups[0]))
        figures.draw_people(report, groups[0])
        figures.draw_robustness(report, grids[0])

    method = (
        f"Means of {options.runs} runs; the Jarzynski intervals are medians. The paper's data are "
        "not public: groups of ten default agents, whose parameters were not fitted, stand for "
        "its ten people. The tolerances are ours. Those agents violate both theorems, yet 20 "
        "cycles seldom reject them."
    )
    return Reproduction(claims, method, draw, MEASURES | _OF_THE_PAPER)


def _sampler_claims(seeds: range) -> Iterator[Claim]:
    for start in ("literal", "exact"):
        model, is_literal = f"metropolis ({start})", start == "literal"
        long, short = (
            [sampler_works(start, cycles, seed) for seed in seeds] for cycles in (1000, 20)
        )
        lines = [np.polyfit(works.forward, works.log_ratio(works.forward), 1) for works in long]
        slope, intercept = np.mean(lines, axis=0).tolist()
        miss = _NARROW if is_literal else None
        jarzynski = float(np.mean([np.exp(-works.forward).mean() for works in long]))
        yield Claim("jarzynski", model, 1, jarzynski, 0.05, miss)
        yield Claim("crooks_slope", model, 1, slope, 0.15, miss or _SMOOTHED)
        yield Claim("crooks_intercept", model, 0, intercept, 0.1, note="symmetry alone gives 0")
        logistic = float(np.mean([works.logistic()[0] for works in long]))
        yield Claim("logistic_slope", model, 1, logistic, 0.4, miss, "the theorem's value")
        if is_literal:
            ends = np.median(
                [(mean.low, mean.high) for mean in (works.jarzynski(1) for works in short)], axis=0
            )
            yield Claim("jarzynski_low", model, 0.48, float(ends[0]), 0.2)
            yield Claim(
                "jarzynski_high", model, 1.64, float(ends[1]), 0.2, "the paper's is a rare draw"
            )


def _group_claims(
    groups: Sequence[Sequence[Subject]], grids: Sequence[Robustness]
) -> Iterator[Claim]:
    def count(holds: Sequence[bool]) -> float:
        return sum(holds) / len(groups)

    everyone = [subject for group in groups for subject in group]
    alike = "the agents are all alike, and people are not"
    yield Claim(
        "people_adapted",
        "default",
        7,
        count([subject.adaptation > 0.5 for subject in everyone]),
        2,
        alike,
    )
    for name, paper in (("main", 8), ("mexican_hat", 2), ("redrawn", 2.33)):
        passes = count([subject.tests[name].is_not_rejected for subject in everyone])
        yield Claim(f"not_rejected_{name}", "default", paper, passes, 3, note="people, of ten")

    distances = np.mean([grid.distances for grid in grids], axis=0)
    for beta, paper, ours in zip(BETAS, _TABLE_2, distances[BIASES.index(0)], strict=True):
        yield Claim(
            f"distance_b_0_beta_{beta}", "default", paper, ours, _GROUP_TOLERANCE, note="table 2"
        )
    for bias, paper in ((-10, 4.51), (10, 3.60)):
        ours, miss = distances[BIASES.index(bias), BETAS.index(1)], "the agents have no bias"
        yield Claim(
            f"distance_b_{bias}_beta_1", "default", paper, ours, _GROUP_TOLERANCE, miss, "table 2"
        )
    mixtures = np.mean([grid.mixture_distances for grid in grids], axis=0)
    for share, paper, ours in zip(MIXTURES, _TABLE_3, mixtures, strict=True):
        yield Claim(
            f"distance_lambda_{share}", "default", paper, ours, _GROUP_TOLERANCE, note="table 3"
        )
