"""The kinds of fault. Each one strikes, undoes only what it did, and returns the seconds to recover."""

import errno
import random
import shutil
import signal
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from proxy import Api, Cut, Loss
from servers import TRANSACTION_TIMEOUT, Broker, Node, behind_proxy

from cluster import Cluster


def mortal(cluster: Cluster, dice: random.Random) -> Node:
    """Any node but the first, which lives through the campaign so that a leak would show."""
    return dice.choice(cluster.nodes[1:])


def title(cluster: Cluster, node: Node) -> str:
    return f"node {node.name}" + (", the coordinator" if node is cluster.coordinator else "")


def node_kill(cluster: Cluster, dice: random.Random) -> float:
    node = mortal(cluster, dice)
    cluster.say(f"  SIGKILL for {title(cluster, node)}")
    node.kill()
    seconds = cluster.await_output()
    node.start()
    return seconds


def node_stop(cluster: Cluster, dice: random.Random) -> float:
    node = mortal(cluster, dice)
    cluster.stop(node)
    seconds = cluster.await_output()
    node.start()
    return seconds


def node_freeze(cluster: Cluster, dice: random.Random) -> float:
    """Either until it is replaced, or for about as long as that takes to decide."""
    node = dice.choice([*cluster.nodes, cluster.coordinator])
    pause = dice.choice([None, dice.uniform(1, 6)])
    length = f"for {pause:.1f} s" if pause else "until it is replaced"
    cluster.say(f"  SIGSTOP for {title(cluster, node)}, {length}")
    began = time.monotonic()
    node.send(signal.SIGSTOP)
    if pause:
        cluster.watch(pause)
        node.send(signal.SIGCONT)
    cluster.await_output()
    node.send(signal.SIGCONT)
    return time.monotonic() - began


def restart_broker(cluster: Cluster, broker: Broker) -> float:
    broker.kill()
    seconds = cluster.await_output()
    # The next faults strike while it starts and catches up.
    broker.start()
    return seconds


def broker_kill(cluster: Cluster, dice: random.Random) -> float:
    broker = dice.choice(cluster.brokers)
    cluster.await_brokers()
    cluster.say(f"  SIGKILL for {broker.name}")
    return restart_broker(cluster, broker)


def transaction_coordinator_kill(cluster: Cluster, dice: random.Random) -> float:
    node = dice.choice(cluster.nodes)
    cluster.await_brokers()
    coordinators = cluster.proxy.coordinators
    coordinators.clear()
    cluster.wait(f"a commit of node {node.name}", lambda: node.name in coordinators, pause=0.002)
    broker = next(each for each in cluster.brokers if behind_proxy(each.port) == coordinators[node.name])
    cluster.say(f"  SIGKILL for {broker.name}, which has just got an EndTxn from node {node.name}")
    return restart_broker(cluster, broker)


def outage(cluster: Cluster, dice: random.Random) -> float:
    seconds = TRANSACTION_TIMEOUT + dice.uniform(2, 10)
    cluster.await_brokers()
    cluster.say(f"  SIGKILL for all brokers, which start again after {seconds:.0f} s")
    for broker in cluster.brokers:
        broker.kill()
    end = time.monotonic() + seconds
    leaver = dice.choice([None, mortal(cluster, dice)])
    if leaver:
        cluster.watch(dice.uniform(0, seconds))
        cluster.stop(leaver)
    cluster.watch(end - time.monotonic())
    for broker in cluster.brokers:
        broker.start()
    recovery = cluster.await_output()
    if leaver:
        leaver.start()
    return recovery


def freeze_brokers(cluster: Cluster, dice: random.Random) -> float:
    """Pauses one broker or all, for less or for more than their session timeout of 9 s."""
    brokers = dice.choice([[dice.choice(cluster.brokers)], cluster.brokers])
    seconds = dice.choice([dice.uniform(2, 6), 12])
    cluster.await_brokers()
    cluster.say(f"  SIGSTOP for {', '.join(broker.name for broker in brokers)}, for {seconds:.1f} s")
    for broker in brokers:
        broker.send(signal.SIGSTOP)
    cluster.watch(seconds)
    for broker in brokers:
        broker.send(signal.SIGCONT)
    return cluster.await_output()


def measure_produce_rate(cluster: Cluster, node: Node, seconds: float) -> float:
    """Returns the bytes per second that the node sends to its busiest broker, since quotas are per broker."""
    keys = [(node.name, behind_proxy(broker.port)) for broker in cluster.brokers]
    before = {key: cluster.proxy.produced_bytes[key] for key in keys}
    started_at = time.monotonic()
    cluster.watch(seconds)
    byte_count = max(cluster.proxy.produced_bytes[key] - before[key] for key in keys)
    return byte_count / (time.monotonic() - started_at)


def apply_producer_quota(cluster: Cluster, dice: random.Random) -> float:
    """A broker averages the rate over 10 s, so a quarter of the node's rate throttles it after about 3 s."""
    node = dice.choice(cluster.nodes)
    seconds = dice.uniform(7, 11)
    quota = max(int(measure_produce_rate(cluster, node, 1) / 4), 1000)
    cluster.say(f"  producer_byte_rate={quota} for {title(cluster, node)}, for {seconds:.1f} s")
    cluster.ask(f"set-quota {node.name} {quota}")
    cluster.watch(seconds - 3)
    cluster.say(f"  it now sends {measure_produce_rate(cluster, node, 3):.0f} bytes per second")
    cluster.ask(f"remove-quota {node.name}")
    return cluster.await_output()


def delay_upstream_transaction(cluster: Cluster, dice: random.Random) -> float:
    """java/UpstreamTransactions.java describes the input and the expected output."""
    seconds = dice.uniform(2, 4)
    outcome = dice.choice(["commit", "commit", "abort"])
    cluster.say(f"  an upstream transaction stays open for {seconds:.1f} s before its {outcome}")
    cluster.ask("begin transaction")
    cluster.watch(seconds)
    cluster.ask(f"{outcome} transaction")
    ended_at = time.monotonic()
    cluster.wait("the windowed counts", lambda: cluster.ask("has windowed counts") == "true")
    return time.monotonic() - ended_at


def commit_cut(cluster: Cluster, dice: random.Random) -> float:
    node = dice.choice(cluster.nodes)
    api = dice.choice([*Api, Api.END_TXN])
    cut = Cut(node.name, api, dice.choice(list(Loss)), dice.uniform(0.05, 1.5))
    cluster.say(f"  {api.name} of {title(cluster, node)}: {cut.loss.value}")
    cluster.proxy.cut = cut
    cluster.wait("a request to cut", cut.done.is_set, pause=0.02)
    return cluster.await_output()


def fill(file: Path) -> None:
    with file.open("ab", buffering=0) as ballast:
        try:
            while True:
                ballast.write(bytes(1 << 20))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise


def full_disk(cluster: Cluster, dice: random.Random) -> float:
    """Until the node has said so, and a little longer."""
    node = dice.choice(cluster.nodes)
    longer = dice.uniform(0, 8)
    cluster.say(f"  the disk of {title(cluster, node)} fills up")
    ballast = node.disk / "ballast"
    logged_before = node.log.stat().st_size

    def has_noticed() -> bool:
        fill(ballast)
        return b"disk is full" in node.log.read_bytes()[logged_before:]

    cluster.wait("the node to report its full disk", has_noticed, pause=0.5)
    cluster.watch(longer)
    ballast.unlink()
    return cluster.await_output()


def garble(file: Path, dice: random.Random) -> None:
    content = bytearray(file.read_bytes())
    start = dice.randrange(len(content))
    end = min(start + dice.choice([1, 16, 4096]), len(content))
    content[start:end] = bytes(byte ^ 0x55 for byte in content[start:end])
    file.write_bytes(content)


def truncate(file: Path, dice: random.Random) -> None:
    content = file.read_bytes()
    file.write_bytes(content[: dice.randrange(len(content))])


def delete(file: Path, _: random.Random) -> None:
    file.unlink()


def rejoin(cluster: Cluster, node: Node) -> float:
    """Starts the node, and returns the seconds until it gives output again."""
    began = time.monotonic()
    node.start()
    cluster.await_health()
    cluster.await_output()
    return time.monotonic() - began


def damaged_state(cluster: Cluster, dice: random.Random) -> float:
    node = mortal(cluster, dice)
    harm = dice.choice([garble, truncate, delete])
    node.kill()
    files = sorted(file for file in node.state.rglob("*") if file.is_file() and file.stat().st_size > 0)
    chosen = dice.sample(files, min(dice.choice([1, 1, 3, len(files)]), len(files)))
    cluster.say(f"  SIGKILL for {title(cluster, node)}; {harm.__name__} {' '.join(f.name for f in chosen)}")
    for file in chosen:
        harm(file, dice)
    return rejoin(cluster, node)


def stale_state(cluster: Cluster, dice: random.Random) -> float:
    """Swaps the folder with the one that the node had the last time."""
    node = mortal(cluster, dice)
    cluster.say(f"  SIGKILL for {title(cluster, node)}; an old state folder is put back")
    node.kill()
    if not node.old_state.exists():
        shutil.copytree(node.state, node.old_state)
        rejoin(cluster, node)
        node.kill()
    newer = shutil.move(node.state, node.old_state.with_suffix(".newer"))
    shutil.move(node.old_state, node.state)
    shutil.move(newer, node.old_state)
    return rejoin(cluster, node)


KINDS: dict[str, tuple[Callable[[Cluster, random.Random], float], int]] = {
    "node-kill": (node_kill, 7),
    "node-stop": (node_stop, 2),
    "node-freeze": (node_freeze, 6),
    "broker-kill": (broker_kill, 2),
    "txn-coordinator-kill": (transaction_coordinator_kill, 3),
    "outage": (outage, 1),
    "broker-freeze": (freeze_brokers, 2),
    "quota": (apply_producer_quota, 2),
    "slow-transaction": (delay_upstream_transaction, 3),
    "commit-cut": (commit_cut, 19),
    "full-disk": (full_disk, 2),
    "damaged-state": (damaged_state, 5),
    "stale-state": (stale_state, 3),
}
"""Each with its number in a round."""


def schedule(kinds: list[str], weights: dict[str, int], dice: random.Random) -> Iterator[str]:
    """One of each kind, so that a short campaign has them all, and then shuffled rounds without end.

    `weights` overrides a kind's number in a round.
    """
    yield from dice.sample(kinds, len(kinds))
    deck = [kind for kind in kinds for _ in range(weights.get(kind, KINDS[kind][1]))]
    while deck:
        yield from dice.sample(deck, len(deck))
