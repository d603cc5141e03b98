import { h } from "./dom.js";
import { moment, whole } from "./format.js";
import { badge, empty, panel, table } from "./parts.js";

const errorColumns = [
  { title: "Time", cell: (error) => moment(error.time) },
  { title: "Outcome", cell: (error) => (error.dead_letter ? badge("dead letter", "warn") : badge("task failed", "bad")) },
  { title: "Task", cell: (error) => [h("b", error.task), error.node && h("small", `on ${error.node}`)] },
  { title: "Operator", cell: (error) => error.operator },
  { title: "Record", cell: (error) => error.topic && [`offset ${error.offset}`, h("small", `${error.topic}, partition ${error.partition}`)] },
  { title: "Cause", class: "prose", cell: (error) => h("code", error.what) },
];

const dropColumns = [
  { title: "Operator", cell: (drop) => h("b", drop.operator) },
  { title: "Reason", cell: (drop) => drop.reason },
  { title: "Records", class: "number", cell: (drop) => whole(drop.count) },
];

export function errors({ status }) {
  return [
    panel("Recent errors", null, status.errors.length ? table(errorColumns, status.errors) : empty("No task has failed.")),
    panel("Records left out", h("span.quiet", "since each node started"),
      status.dropped.length ? table(dropColumns, status.dropped) : empty("No record has been left out.")),
  ];
}
