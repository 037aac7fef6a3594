"""A median, and how far it can be trusted."""

import math
import statistics
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Estimate:
    median: float
    low: float
    high: float
    samples: list[float]

    def format(self, digits: int) -> str:
        return f"{self.median:.{digits}f} ({self.low:.{digits}f} to {self.high:.{digits}f})"


def estimate(values: Iterable[float]) -> Estimate:
    """The bounds are the sign test's 95% interval, which assumes nothing about the distribution.

    Up to eight samples they are the extremes, and below six those give less than 95%.
    """
    samples = list(values)
    ordered = sorted(samples)
    count = len(ordered)
    outliers = 0
    while sum(math.comb(count, i) for i in range(outliers + 2)) <= 0.025 * 2**count:
        outliers += 1
    return Estimate(statistics.median(ordered), ordered[outliers], ordered[-1 - outliers], samples)
