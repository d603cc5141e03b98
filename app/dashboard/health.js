// What someone on call should know first.
import { count } from "./format.js";

/** The most urgent first. */
export function concernsOf(status) {
  const inState = (state) => status.tasks.filter((task) => task.state === state);
  const halted = inState("halted");
  const silent = status.nodes.filter((node) => !node.answered).map((node) => node.name);
  const cutOff = status.nodes.find((node) => node.log_error);
  const waiting = inState("waiting").length;
  const starting = inState("starting").length;
  const concern = (tone, label, view, text) => ({ tone, label, view, text });
  return [
    halted.length > 0 && concern("bad", `${count(halted.length, "task")} halted`, "errors", halted[0].failure),
    silent.length > 0 && concern("bad", `${count(silent.length, "node")} silent`, "nodes", `These figures lack ${silent.join(", ")}.`),
    cutOff && concern("bad", "Log trouble", "nodes", `On ${cutOff.name}: ${cutOff.log_error}. The lag is out of date.`),
    status.paused && concern("warn", "Paused", "tasks", "No task reads its input until the application is resumed."),
    waiting > 0 && concern("warn", `${count(waiting, "task")} waiting`, "tasks", "A task waits while it rests after a failure, or is between two nodes."),
    starting > 0 && concern("info", `${count(starting, "task")} starting`, "nodes", "A task runs once its state is restored."),
  ].filter(Boolean);
}
