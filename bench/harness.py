"""What the commands share: the engines, their preparation, and runs under the referee."""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import time
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
TARGETS = tomllib.loads((ROOT / "bench/targets.toml").read_text())
WORKLOADS: list[str] = list(TARGETS["times_streams"])
WITH_TABLE = ["clicks", "enrich"]

Report = dict[str, Any]
"""The referee's line of JSON, and the name of the engine."""


@dataclass(frozen=True)
class Engine:
    title: str
    command: list[str]
    preparation: list[str]
    settle_seconds: int = 0
    """The time that it gets to read a table before the stream arrives."""


def peer(title: str, name: str, *settings: str, settle_seconds: int = 0) -> Engine:
    command = [str(ROOT / "bench/peer"), name]
    return Engine(title, [*command, *settings], command, settle_seconds)


MEMORY_STORES = "org.apache.kafka.streams.state.BuiltInDslStoreSuppliers$InMemoryDslStoreSuppliers"
ENGINES = {
    "millrace": Engine(
        "Millrace",
        [str(ROOT / "build/bin/millrace-workload")],
        [str(ROOT / "scripts/build"), "millrace-workload"],
    ),
    "streams": peer("Kafka Streams", "streams"),
    "streams-memory": peer(
        "Kafka Streams, memory stores", "streams", f"dsl.store.suppliers.class={MEMORY_STORES}"
    ),
    "flink": peer("Flink", "flink", settle_seconds=15),
}


def workload_name(text: str) -> str:
    if text not in WORKLOADS:
        raise argparse.ArgumentTypeError(f"{text} is none of {', '.join(WORKLOADS)}")
    return text


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def make_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument(
        "workloads", nargs="*", type=workload_name, default=WORKLOADS, metavar="WORKLOAD", help="what to run"
    )
    parser.add_argument("--seed", type=int, default=1, help="of the input")
    return parser


def prepare(engines: list[str]) -> None:
    """Builds the engines. Without a broker, runs this program again beside a temporary one."""
    if "MILLRACE_BROKER_DIR" not in os.environ:
        run_or_exit([str(ROOT / "scripts/setup"), "java"])
        kafka = str(ROOT / "scripts/kafka")
        os.execv(kafka, [kafka, "with", sys.executable, *sys.argv])
    for engine in engines:
        run_or_exit(ENGINES[engine].preparation)


def run_or_exit(command: list[str]) -> None:
    status = subprocess.run(command, stdout=sys.stderr, check=False).returncode
    if status != 0:
        sys.exit(f"{' '.join(command)} failed with status {status}")


class Campaign:
    """Runs under the referee, each saved as a line of JSON in build/results/ as soon as it ends."""

    def __init__(self, name: str) -> None:
        self.reports: list[Report] = []
        self.path = ROOT / "build/results" / time.strftime(f"{name}-%Y%m%d-%H%M%S.jsonl")
        self.path.parent.mkdir(parents=True, exist_ok=True)

    def run(self, workload: str, engine: str, options: list[str]) -> Report:
        if workload in WITH_TABLE:
            options = [*options, "--settle", str(ENGINES[engine].settle_seconds)]
        command = [str(ROOT / "bench/referee"), workload, *options, "--", *ENGINES[engine].command]
        referee = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
        report: Report = {"engine": engine, "workload": workload, "options": " ".join(options)}
        try:
            report |= json.loads(referee.stdout.rstrip().rpartition("\n")[2])
        except json.JSONDecodeError:
            report["error"] = f"the referee ended with status {referee.returncode} and no report"
        self.reports.append(report)
        with self.path.open("a") as lines:
            print(json.dumps(report), file=lines)
        print(json.dumps(report), file=sys.stderr)
        return report

    def finish(self) -> int:
        """Returns the exit status: 1 if any run failed."""
        print(f"Every run is in {self.path}", file=sys.stderr)
        return int(any("error" in report for report in self.reports))


@dataclass(frozen=True)
class Medians:
    rate: float
    cpu_ns: float
    librdkafka_percent: float
    peak_mib: float
    slowest: float
    fastest: float


def medians(runs: list[Report]) -> Medians | None:
    """None if any run failed, since wrong output has no speed."""
    if any("error" in run for run in runs):
        return None
    fields = ["records_per_second", "engine_cpu_ns_per_record", "librdkafka_cpu_percent", "peak_rss_mib"]
    rate, cpu_ns, librdkafka, peak = (statistics.median(run[field] for run in runs) for field in fields)
    rates = [run["records_per_second"] for run in runs]
    return Medians(rate, cpu_ns, librdkafka, peak, min(rates), max(rates))


def verdict(figure: str, target: str, is_met: bool) -> str:
    return f"{figure} ({target}: {'met' if is_met else 'missed'})"


def against(ratio: float, target: float, label: str = "target") -> str:
    # Rounded down, so that a near miss never reads as the target.
    return verdict(f"{math.floor(ratio * 10) / 10}x", f"{label} {target}x", ratio >= target)


def markdown_table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)
