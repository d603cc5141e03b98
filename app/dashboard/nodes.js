import { h } from "./dom.js";
import { bytes, count, percent, rate, short, whole } from "./format.js";
import { badge, legend, panel, progress, stateOf, table } from "./parts.js";

const mostRestores = 20;
const stageOf = (task) => task.name.slice(0, task.name.lastIndexOf("/"));
const sum = (tasks, field) => tasks.reduce((total, task) => total + task[field], 0);

function square(task, isStandby) {
  const [state, tone] = stateOf(task);
  const title = isStandby
    ? `${task.name}: standby, ${whole(task.standby_lag)} offsets behind`
    : `${task.name}: ${state}, lag ${whole(task.lag)}, ${rate(task.rate)}`;
  return h("a.swatch", { class: isStandby ? "standby" : tone, title, tabindex: -1, href: `#tasks/${encodeURIComponent(task.name)}` });
}

function squares(owned, followed) {
  const stages = [...new Set([...owned, ...followed].map(stageOf))].sort();
  const of = (tasks, stage, isStandby) => tasks.filter((task) => stageOf(task) === stage).map((task) => square(task, isStandby));
  return h("div.stages", stages.map((stage) => [h("span", { title: stage }, stage), h("div.squares", of(owned, stage, false), of(followed, stage, true))]));
}

function nodePanel(node, status) {
  const owned = status.tasks.filter((task) => task.owner === node.name);
  const followed = status.tasks.filter((task) => task.standbys.includes(node.name) || task.moving_to === node.name);
  const facts = [
    ["Tasks", whole(owned.length)],
    ["Standbys", whole(followed.length)],
    ["Reading", rate(sum(owned, "rate"))],
    ["Lag", short(sum(owned, "lag"))],
    ["CPU", percent(node.cores)],
    ["Memory", bytes(node.memory)],
    ["Committing", percent(node.committing)],
  ];
  const title = [
    node.name,
    node.coordinates && badge("coordinator", "info"),
    node.leaving && badge("leaving", "warn"),
    !node.answered && badge("no answer", "bad"),
  ];
  const place = [node.name === status.node && "this node", node.rack && `rack ${node.rack}`, node.http ?? node.address];
  return panel(title, h("span.quiet", place.filter(Boolean).join(" · ")),
    h("dl.facts", facts.map(([name, value]) => h("div", h("dt", name), h("dd", value)))),
    squares(owned, followed));
}

function restores(status) {
  const restoring = status.tasks.filter((task) => task.restore_lag > 0).map((task) => (
    { name: task.name, node: task.owner, why: "to start", left: task.restore_lag, done: 1 - task.restore_lag / task.restore_total }));
  const warming = status.tasks.filter((task) => task.moving_to).map((task) => (
    { name: task.name, node: task.moving_to, why: `to take over from ${task.owner}`, left: task.standby_lag }));
  const all = [...restoring, ...warming].sort((one, other) => other.left - one.left);
  const columns = [
    { title: "Task", cell: (row) => h("b", row.name) },
    { title: "Node", cell: (row) => row.node },
    { title: "Reads its changelog", cell: (row) => row.why },
    { title: "Progress", class: "wide", cell: (row) => (row.done === undefined ? null : progress(row.done)) },
    { title: "Offsets to go", class: "number", cell: (row) => whole(row.left) },
  ];
  const aside = all.length > mostRestores ? `the ${mostRestores} longest of ${whole(all.length)}` : count(all.length, "task");
  return all.length > 0 && panel("Restores", h("span.quiet", aside), table(columns, all.slice(0, mostRestores)));
}

export function nodes({ status }) {
  const homeless = status.tasks.filter((task) => task.owner === null);
  return [
    restores(status),
    homeless.length > 0 && panel("Without a node", h("span.quiet", count(homeless.length, "task")), squares(homeless, [])),
    legend([["good", "running"], ["info", "starting or moving"], ["warn", "waiting or paused"], ["bad", "halted"], ["standby", "standby"]]),
    h("div.nodes", status.nodes.toSorted((one, other) => one.name.localeCompare(other.name, "en", { numeric: true })).map((node) => nodePanel(node, status))),
  ];
}
