"""The cases of bench/scale/run. Each yields the header of its table, and then the rows."""

import argparse
import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from trial import BUDGET_MIB, MIB, Cost, Job, Trial, TrialError, running

from harness import against, markdown_table, verdict

Table = Iterator[list[str]]

PROFILES = Job("profiles")
COPY = Job("chain", 1)
SMALL_BUDGET_MIB = 256
TIMES_STREAMS = 3
# Ten times the job may cost this much more for each part of it.
GROWTH = 1.5
COST_HEADER = ["Records/s", "CPU ns/record", "Peak MiB"]


@dataclass(frozen=True)
class Options:
    scale: float
    alone: bool

    def times(self, count: int) -> int:
        return max(1, round(count * self.scale))


def at_least(ratio: float, target: float) -> str:
    return against(ratio, target, "at least")


def at_most(ratio: float, target: float) -> str:
    return verdict(f"{math.ceil(ratio * 10) / 10}x", f"at most {target}x", ratio <= target)


def within(peak_mib: float, budget_mib: int = BUDGET_MIB) -> str:
    return verdict(f"{peak_mib:,.0f}", f"within {budget_mib}", peak_mib <= budget_mib)


def cells(cost: Cost, budget_mib: int = BUDGET_MIB) -> list[str]:
    cpu_ns = cost.cpu_seconds / cost.records * 1e9
    return [f"{cost.rate:,.0f}", f"{cpu_ns:,.0f}", within(cost.peak_mib, budget_mib)]


def growth(small: Cost, large: Cost) -> str:
    return "" if small is large else at_most(small.rate / large.rate, GROWTH)


def state(options: Options) -> Table:
    row_bytes = 1000
    budget = SMALL_BUDGET_MIB * MIB

    def measure(command: list[str]) -> Iterator[tuple[str, Cost, float]]:
        with running(PROFILES, command) as trial:
            trial.start()
            keys = range(0)
            for times in (1, 10):
                added = range(keys.stop, options.times(times * budget // row_bytes))
                keys = range(added.stop)
                name = f"{times}x the budget"
                yield (
                    f"{name}, new keys",
                    trial.feed("in-turn", len(added), added, row_bytes),
                    trial.disk_mib(),
                )
                for spread in ("uniform", "skewed"):
                    cost = trial.feed(spread, options.times(200_000), keys, row_bytes)
                    yield f"{name}, {spread}", cost, trial.disk_mib()

    ours = list(measure(PROFILES.on_millrace(budget_mib=SMALL_BUDGET_MIB)))
    bounded = [
        "rocksdb.config.setter=BoundedRocksDB",
        f"rocksdb.bytes={budget * 3 // 4}",
        f"statestore.cache.max.bytes={budget // 4}",
    ]
    theirs = [] if options.alone else [cost for _, cost, _ in measure(PROFILES.on_streams(*bounded))]
    yield ["State", *COST_HEADER, "Disk MiB", "Kafka Streams' records/s", "Its peak MiB", "Rate / its"]
    for index, (name, cost, disk) in enumerate(ours):
        compared = ["", "", ""]
        if theirs:
            peer = theirs[index]
            compared = [
                f"{peer.rate:,.0f}",
                f"{peer.peak_mib:,.0f}",
                at_least(cost.rate / peer.rate, TIMES_STREAMS),
            ]
        yield [name, *cells(cost, SMALL_BUDGET_MIB), f"{disk:,.0f}", *compared]


def restore(options: Options) -> Table:
    sizes = [options.times(300_000), options.times(3_000_000)]

    def measure(command: list[str]) -> Iterator[tuple[float, float, float]]:
        with running(PROFILES, command) as trial:
            trial.start()
            for added in map(range, [0, *sizes], sizes, strict=False):
                trial.feed("in-turn", len(added), added)
                kept = trial.restart()
                yield kept, trial.restart(delete_state=True), trial.peak_mib()
                trial.feed("uniform", len(added) // 20, range(added.stop))

    ours = list(measure(PROFILES.on_millrace()))
    # A static member rejoins without waiting for its old session to end.
    eager = ["group.instance.id=only", f"restore.consumer.max.partition.fetch.bytes={8 * MIB}"]
    theirs = [] if options.alone else list(measure(PROFILES.on_streams(*eager)))
    times = ["Start with state, s", "Without, s", "Peak MiB", "Kafka Streams with state, s", "Without, s"]
    yield ["Rows", *times, "Its start without state / ours", "Its restore alone / ours"]
    for index, (kept, deleted, peak) in enumerate(ours):
        compared = ["", "", "", ""]
        if theirs:
            its_kept, its_deleted, _ = theirs[index]
            alone = at_least((its_deleted - its_kept) / max(deleted - kept, 0.01), TIMES_STREAMS)
            if its_deleted - its_kept < 1:
                alone = "lost in the spread of its start"
            whole = at_least(its_deleted / deleted, TIMES_STREAMS)
            compared = [f"{its_kept:.2f}", f"{its_deleted:.2f}", whole, alone]
        yield [f"{sizes[index]:,}", f"{kept:.2f}", f"{deleted:.2f}", within(peak), *compared]


def footprints(title: str, shapes: dict[int, tuple[Job, int]], records: int, settle_seconds: int) -> Table:
    """Each shape is a job and its partitions."""
    idle = ["Idle, % of a core", "Threads", "Files", "Idle MiB"]
    yield [title, "First start, s", "Restart, s", *idle, *COST_HEADER, "Worst growth"]
    earlier: list[float] = []
    for size, (job, count) in shapes.items():
        with running(job, job.on_millrace(), count) as trial:
            first = trial.start()
            again = trial.restart()
            rest = trial.footprint(settle_seconds)
            cost = trial.feed("uniform", records, range(100_000))
        figures = [first, again, rest.idle_percent, rest.threads, rest.files, rest.mib, cost.seconds]
        worst = at_most(max(a / b for a, b in zip(figures, earlier, strict=True)), 10) if earlier else ""
        earlier = figures
        times = [f"{figure:.2f}" for figure in figures[:3]]
        yield [
            f"{size:,}",
            *times,
            str(rest.threads),
            str(rest.files),
            f"{rest.mib:.0f}",
            *cells(cost),
            worst,
        ]


def partitions(options: Options) -> Table:
    shapes = {count: (PROFILES, count) for count in map(options.times, (100, 1000))}
    # Stores are flushed 10 s after a change.
    return footprints("Partitions", shapes, options.times(1_000_000), settle_seconds=10)


def shuffle(options: Options) -> Table:
    shapes = {count: (Job("regroup"), count) for count in map(options.times, (25, 250))}
    return footprints("Partitions", shapes, options.times(1_000_000), settle_seconds=10)


def chain(options: Options) -> Table:
    shapes = {length: (Job("chain", length), 4) for length in (5, 50)}
    return footprints("Operators", shapes, options.times(2_000_000), settle_seconds=2)


def small_and_large(trial: Trial, spread: str, records: int, value_bytes: int) -> list[Cost]:
    """After a round that warms the engine up."""
    return [trial.feed(spread, n, range(100_000), value_bytes) for n in (records, records, 10 * records)][1:]


def values(options: Options) -> Table:
    yield ["Job", "Value bytes", "Records", *COST_HEADER, "MB/s", "Time a record / the row above's"]
    for job, size, records in [(COPY, 10, 400_000), (COPY, 500_000, 150), (PROFILES, 500_000, 100)]:
        with running(job, job.on_millrace()) as trial:
            trial.start()
            costs = small_and_large(trial, "uniform", options.times(records), size)
        for cost in costs:
            flow = f"{cost.rate * size / 1e6:,.0f}"
            yield [job.name, f"{size:,}", f"{cost.records:,}", *cells(cost), flow, growth(costs[0], cost)]


def compression(options: Options) -> Table:
    yield ["Input", "Records", *COST_HEADER, "Time a record / the row above's"]
    for codec in ("none", "gzip", "snappy", "lz4", "zstd"):
        with running(COPY, COPY.on_millrace(), codec=codec) as trial:
            trial.start()
            costs = small_and_large(trial, "uniform", options.times(150_000), 100)
        for cost in costs:
            yield [codec, f"{cost.records:,}", *cells(cost), growth(costs[0], cost)]


def hot_key(options: Options) -> Table:
    yield ["Keys", "Records", *COST_HEADER, "Time a record / uniform keys'"]
    with running(PROFILES, PROFILES.on_millrace()) as trial:
        trial.start()
        keys = range(100_000)
        trial.feed("in-turn", len(keys), keys)
        for records in map(options.times, (300_000, 3_000_000)):
            uniform, hot = (trial.feed(spread, records, keys) for spread in ("uniform", "hot"))
            yield ["uniform", f"{records:,}", *cells(uniform), ""]
            yield ["one has half", f"{records:,}", *cells(hot), growth(uniform, hot)]


def flat_map(options: Options) -> Table:
    yield ["Results of one record", *COST_HEADER, "Time a result / the first row's"]
    costs = []
    for count in map(options.times, (100_000, 1_000_000)):
        job = Job("explode", count)
        with running(job, job.on_millrace(), partitions=1) as trial:
            trial.start()
            cost = trial.feed("uniform", 1, range(1))
        costs.append(Cost(count, cost.seconds, cost.cpu_seconds, cost.peak_mib))
        yield [f"{count:,}", *cells(costs[-1]), growth(costs[0], costs[-1])]


def threads(options: Options) -> Table:
    yield ["Job", "Partitions", "Records/s on one thread", "On two", "Two / one"]
    heavy = Job("chain", 2, 4000)
    for name, job, count, records, target in [
        ("two slow steps", heavy, 4, 200_000, 1.5),
        ("two slow steps", heavy, 1, 200_000, 1.5),
        ("profiles", PROFILES, 4, 2_000_000, 0.9),
    ]:
        rates = []
        for workers in ("1", "2"):
            with running(job, job.on_millrace("--threads", workers), count) as trial:
                trial.start()
                rates.append(trial.feed("uniform", options.times(records), range(100_000)).rate)
        yield [name, str(count), *(f"{rate:,.0f}" for rate in rates), at_least(rates[1] / rates[0], target)]


CASES: dict[str, Callable[[Options], Table]] = {
    case.__name__.replace("_", "-"): case
    for case in (state, restore, chain, values, compression, hot_key, flat_map, threads, shuffle, partitions)
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/scale/run")
    parser.add_argument("cases", nargs="*", metavar="CASE")
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--alone", action="store_true")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(CASES):
        parser.error(f"{', '.join(unknown)} is none of {', '.join(CASES)}")
    if not arguments.scale > 0:
        parser.error("--scale must be above 0")
    status = 0
    for name in arguments.cases or CASES:
        try:
            header, *rows = CASES[name](Options(arguments.scale, arguments.alone))
            result = markdown_table(header, rows)
        except TrialError as error:
            result, status = f"Failed: {error}", 1
        print(f"## {name}\n\n{result}\n", flush=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
