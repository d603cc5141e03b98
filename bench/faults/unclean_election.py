"""The campaign's last phase: Kafka loses input that a task has processed, and the task must halt."""

import time

from cluster import Cluster

KIND = "unclean-election"


def get_replicas(cluster: Cluster) -> tuple[int, set[int]]:
    """Returns the ids of the leader and of the in-sync replicas of the input's partition 0."""
    leader, *in_sync = map(int, cluster.ask("describe replicas").split())
    return leader, set(in_sync)


def find_truncation_report(cluster: Cluster) -> str | None:
    tasks = (cluster.nodes[0].status() or {}).get("tasks", [])
    reports = (f"task {task['name']}: {task['failure']}" for task in tasks if task["state"] == "halted")
    return next((report for report in reports if "truncated" in report), None)


def run_unclean_election(cluster: Cluster) -> float:
    """Starts the stopped nodes, and returns the seconds from the election until a task reports it."""
    for node in cluster.nodes:
        node.start()
    cluster.await_brokers()
    cluster.await_health()
    cluster.ask("allow unclean election")
    cluster.wait("two replicas", lambda: get_replicas(cluster)[1] == {1, 2}, pause=0.5)
    leader_id, _ = get_replicas(cluster)
    follower_id = 3 - leader_id
    leader, follower = cluster.brokers[leader_id - 1], cluster.brokers[follower_id - 1]

    cluster.say(f"  SIGKILL for {follower.name}; {leader.name} alone accepts input")
    follower.kill()
    cluster.wait("one in-sync replica", lambda: get_replicas(cluster)[1] == {leader_id}, pause=0.5)
    cluster.ask("send burst")
    cluster.wait("the output of the unreplicated input", lambda: cluster.ask("is complete") == "true")

    cluster.say(f"  SIGKILL for {leader.name}; {follower.name} starts without that input")
    leader.kill()
    follower.start()
    cluster.wait("the unclean election", lambda: get_replicas(cluster)[0] == follower_id, pause=0.5)
    elected_at = time.monotonic()
    leader.start()
    # The log grows past the task's position, so that only the leader epoch reveals the truncation.
    cluster.ask("overwrite lost offsets")
    cluster.wait("a task to halt with 'truncated'", lambda: bool(find_truncation_report(cluster)), pause=0.5)
    cluster.say(f"The unclean election is reported by {find_truncation_report(cluster)}")
    return time.monotonic() - elected_at
