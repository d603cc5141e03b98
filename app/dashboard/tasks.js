import { h } from "./dom.js";
import { rate, whole } from "./format.js";
import { badge, empty, numberColumn, pager, panel, redraw, sorted, stateOf, table } from "./parts.js";

const pageSize = 50;
const urgency = ["running", "moving", "paused", "starting", "restoring", "waiting", "halted"];
const order = { title: "State", sign: -1 };
let page = 0;

function noteOn(task) {
  if (task.state === "halted") return task.failure;
  if (task.blocked_operator) return task.blocked_operator;
  if (task.restore_lag > 0) return `${whole(task.restore_lag)} changelog offsets to restore`;
  if (task.moving_to) return `moving to ${task.moving_to}`;
  if (task.clock_held_by) return `its clock waits for ${task.clock_held_by}`;
  return task.failure ? `last failure: ${task.failure}` : "";
}

const columns = [
  { title: "Task", cell: (task) => h("b", task.name), sort: (task) => -task.number },
  { title: "State", cell: (task) => badge(...stateOf(task)), sort: (task) => urgency.indexOf(stateOf(task)[0]) },
  { title: "Node", cell: (task) => task.owner },
  { title: "Standbys", cell: (task) => task.standbys.join(", ") || null },
  numberColumn("Reading", "rate", rate),
  numberColumn("Lag", "lag", whole),
  numberColumn("Starts", "starts", whole),
  { title: "Note", class: "prose", cell: noteOn },
];

/** The filter is what follows "#tasks/" in the address. */
export function tasks({ status }, _width, filter) {
  const isOneTask = status.tasks.some((task) => task.name === filter);
  const words = (task) => [task.name, task.owner, stateOf(task)[0]].join(" ").toLowerCase();
  const matches = (task) => (isOneTask ? task.name === filter : words(task).includes(filter.trim().toLowerCase()));
  const rows = sorted(columns, status.tasks.map((task, number) => ({ ...task, number })).filter(matches), order);
  const pages = Math.ceil(rows.length / pageSize);
  page = Math.max(0, Math.min(page, pages - 1));
  const turnTo = (next) => next >= 0 && next < pages && (() => {
    page = next;
    redraw();
  });
  const oninput = (event) => {
    page = 0;
    location.replace(`#tasks/${encodeURIComponent(event.target.value)}`);
  };
  const shown = rows.slice(page * pageSize, (page + 1) * pageSize);
  const range = `${whole(page * pageSize + 1)}–${whole(page * pageSize + shown.length)} of ${whole(rows.length)}`;
  const search = h("input", { id: "filter", type: "search", value: filter, placeholder: "Task, node or state", "aria-label": "Filter", oninput });
  const list = [table(columns, shown, order), pager(range, turnTo(page - 1), turnTo(page + 1))];
  return [panel("Tasks", search, rows.length ? list : empty("No task matches."))];
}
