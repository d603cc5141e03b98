"""Runs the faults one after another, and gives the verdict. bench/faults/run starts it."""

import argparse
import random
import shutil
import signal
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import unclean_election
from flatness import SHORTEST_MINUTES, trend

from cluster import CampaignError, Cluster
from faults import KINDS, schedule
from harness import ROOT, markdown_table, positive

ALL_KINDS = [*KINDS, unclean_election.KIND]


class Campaign:
    def __init__(self, cluster: Cluster, work: Path) -> None:
        self._cluster = cluster
        self._samples_file = work / "samples.tsv"
        self._recoveries: dict[str, list[float]] = defaultdict(list)
        self._samples: dict[tuple[str, str], list[tuple[float, float]]] = defaultdict(list)
        self._minutes = 0.0

    def run(self, arguments: argparse.Namespace) -> None:
        cluster = self._cluster
        cluster.start()
        began = time.monotonic()
        repeated_kinds = [kind for kind in arguments.kinds if kind in KINDS]
        faults = schedule(repeated_kinds, dict(arguments.weights), random.Random(arguments.seed))
        number = 0
        for number, kind in enumerate(faults, start=1):
            cluster.say(f"fault {number}, after {self._minutes:.1f} minutes: {kind}")
            # With dice of its own, what one fault finds can't change the choices of the next.
            seconds = KINDS[kind][0](cluster, random.Random(f"{arguments.seed}/{number}"))
            cluster.await_health()
            cluster.await_output()
            cluster.say(f"  recovered in {seconds:.1f} s")
            self._recoveries[kind].append(seconds)
            self._minutes = (time.monotonic() - began) / 60
            self._sample()
            if number >= arguments.faults and self._minutes >= arguments.minutes:
                break
        lines = cluster.finish()
        cluster.say(f"The output is exact: {lines:,} lines, {number} faults, {self._minutes:.1f} minutes")
        if unclean_election.KIND in arguments.kinds:
            cluster.say(f"last phase: {unclean_election.KIND}")
            self._recoveries[unclean_election.KIND].append(unclean_election.run_unclean_election(cluster))

    def _sample(self) -> None:
        topics = self._cluster.brokers[0].internal_topics()
        values: dict[tuple[str, str], float] = {("internal topics", "count"): len(topics)}
        values |= {(topic, "size, MB"): size / 1e6 for topic, size in topics.items()}
        for node in self._cluster.nodes:
            values |= {(f"node {node.name}", measure): value for measure, value in node.usage().items()}
        with self._samples_file.open("a") as file:
            for subject, value in values.items():
                self._samples[subject].append((self._minutes, value))
                print(f"{self._minutes:.2f}", *subject, f"{value:g}", sep="\t", file=file)

    def report_recoveries(self) -> None:
        rows = [
            [kind, str(len(times)), f"{statistics.median(times):.1f}", f"{max(times):.1f}"]
            for kind in ALL_KINDS
            if (times := self._recoveries[kind])
        ]
        print(f"\n{markdown_table(['Fault', 'Count', 'Median recovery, s', 'Longest, s'], rows)}\n")

    def judge_growth(self) -> list[str]:
        trends = {subject: trend(subject[1], samples) for subject, samples in sorted(self._samples.items())}
        rows = [
            [*subject, *(f"{value:.4g}" for value in [each.early, each.late, each.limit])]
            for subject, each in trends.items()
        ]
        print(f"{markdown_table(['Of', 'Measure', 'First half', 'Last quarter', 'Limit'], rows)}\n")
        if self._minutes < SHORTEST_MINUTES:
            print(f"Growth is not judged in less than {SHORTEST_MINUTES} minutes.")
            return []
        return [f"not flat: {': '.join(subject)}" for subject, each in trends.items() if not each.is_flat]


def parse_weight(text: str) -> tuple[str, int]:
    kind, _, weight = text.partition("=")
    if kind not in KINDS:
        raise argparse.ArgumentTypeError(f"expected KIND=N with a kind among {', '.join(KINDS)}")
    return kind, positive(weight)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/faults/run", allow_abbrev=False)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--faults", type=positive, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--kinds", nargs="+", choices=ALL_KINDS, default=ALL_KINDS, metavar="KIND")
    parser.add_argument("--weights", nargs="+", type=parse_weight, default=[], metavar="KIND=N")
    parser.add_argument("--patience", type=positive, default=300)
    parser.add_argument("--keep", action="store_true")
    parser.add_argument("flags", nargs="*", metavar="NODE FLAG")
    arguments = parser.parse_args()
    arguments.program = arguments.build.resolve() / "bin/cluster-job"
    if not arguments.program.is_file():
        parser.error(f"{arguments.program} is not built")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    work = Path(tempfile.mkdtemp(prefix="millrace-faults."))
    # So that a build in the meantime changes nothing.
    program = Path(shutil.copy(arguments.program, work))
    cluster = Cluster(program, arguments.flags, work, arguments.patience)
    cluster.say(f"Starting with seed {arguments.seed}. Logs and samples are in {work}")
    campaign = Campaign(cluster, work)
    failures = []
    try:
        campaign.run(arguments)
    except CampaignError as error:
        failures.append(str(error))
    except KeyboardInterrupt:
        failures.append("the campaign was interrupted")
    finally:
        cluster.close()
    campaign.report_recoveries()
    failures += campaign.judge_growth() + cluster.exits
    print(f"Exits that the campaign did not cause: {len(cluster.exits)}")
    for failure in failures:
        print(f"FAILED: {failure}")
    if failures or arguments.keep:
        print(f"Logs and samples are in {work}")
    else:
        shutil.rmtree(work)
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())
