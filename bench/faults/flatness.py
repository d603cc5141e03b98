"""Judges whether what the cluster uses has stopped growing."""

import statistics
from dataclasses import dataclass

SHORTEST_MINUTES = 15
"""The first half must see each level's peak, which topics reach after some rounds of compaction."""

SLACK = {"memory, MB": 10, "threads": 12, "open files": 24, "disk, MB": 2, "count": 0, "size, MB": 0.2}
"""What the late level may exceed the early one by, beyond a tenth for those in MB. The threads and files are
those of two Kafka clients, which a node has or lacks depending on its tasks and on whether it coordinates."""


@dataclass(frozen=True)
class Trend:
    early: float
    """The level that nine tenths of the first half's samples stay under."""
    late: float
    """The median of the last quarter."""
    limit: float

    @property
    def is_flat(self) -> bool:
        return self.late <= self.limit


def trend(measure: str, samples: list[tuple[float, float]]) -> Trend:
    """Each sample is a time and a value."""
    first, last = samples[0][0], samples[-1][0]
    half = sorted(value for time, value in samples if time <= (first + last) / 2)
    early = half[len(half) * 9 // 10]
    late = statistics.median(value for time, value in samples if time >= (first + 3 * last) / 4)
    return Trend(early, late, early * (1.1 if measure.endswith("MB") else 1) + SLACK[measure])
