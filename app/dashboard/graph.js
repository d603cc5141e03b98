// The topology, with what each operator is doing.
import { h } from "./dom.js";
import { count, percent, rate, short } from "./format.js";
import { box, layOut } from "./layout.js";
import { timeBar } from "./parts.js";

const pixels = (sizes) => Object.fromEntries(Object.entries(sizes).map(([name, size]) => [name, `${size}px`]));

function doing({ busy, blocked }) {
  if (Math.max(busy, blocked) < 0.005) return "idle";
  return busy >= blocked ? `${percent(busy)} busy` : `${percent(blocked)} blocked`;
}

/** Generated names say little, so the ends of a stage are called after their topics. */
export function labelOf(name, { operators, edges }) {
  const shuffle = edges.find((edge) => edge.repartition && (edge.from === name || edge.to === name));
  if (shuffle) return `${shuffle.from === name ? "to" : "from"} ${shuffle.repartition}`;
  const topic = name.startsWith("to#") && operators.find((operator) => operator.name === name)?.topics[0];
  return topic ? `to ${topic}` : name;
}

function operatorBox(operator, figures, place, width, { status, topology }) {
  const hasFailed = status.errors.some((error) => error.operator === operator.name &&
    status.tasks.some((task) => task.name === error.task && task.state === "halted"));
  const flag = hasFailed ? "halted" : status.bottleneck === operator.name && "bottleneck";
  const title = [
    `${operator.name} (${operator.kind})`,
    `${rate(figures.rate_in)} in, ${rate(figures.rate_out)} out`,
    ...operator.topics.map((topic) => `topic ${topic}`),
    ...operator.stores.map((store) => `store ${store}`),
  ].join("\n");
  const style = pixels({ left: place.x, top: place.y, width, height: box.height });
  return h("div.operator", { class: flag, style, title },
    h("div.name", h("b", labelOf(operator.name, topology)), operator.stores.length > 0 && h("i.store")),
    h("div.figures", h("span", rate(figures.rate_in || figures.rate_out)), h("span", doing(figures))),
    timeBar(figures),
    flag && h("span.flag", flag));
}

function band(stage, status) {
  const tasks = status.tasks.filter((task) => task.name.startsWith(`${stage.name}/`));
  const lag = tasks.reduce((sum, task) => sum + task.lag, 0);
  return h("div.band", { style: pixels({ left: stage.left, top: stage.top, width: stage.width, height: stage.height }) },
    h("a", { href: `#tasks/${encodeURIComponent(`${stage.name}/`)}` }, stage.name),
    h("span", `${count(stage.tasks, "task")} · lag ${short(lag)}`));
}

export function graph(topology, status, width) {
  const { stages, places, edges, boxWidth, height } = layOut(topology, width);
  const figures = new Map(status.operators.map((operator) => [operator.name, operator]));
  const edgePath = (edge) => {
    const sender = figures.get(edge.from);
    const isLive = (edge.repartition ? sender.rate_in : sender.rate_out) > 0;
    return h(edge.repartition ? "path.edge.shuffle" : "path.edge", { d: edge.path, class: isLive && "live", "marker-end": edge.ends && "url(#arrow)" });
  };
  return h("div.graph", { style: pixels({ height }) },
    stages.map((stage) => band(stage, status)),
    h("svg", { width, height, "aria-hidden": true },
      h("marker", { id: "arrow", viewBox: "0 0 6 6", refX: 6, refY: 3, markerWidth: 5, markerHeight: 5 }, h("path", { d: "M0,0L6,3L0,6Z" })),
      edges.map(edgePath)),
    topology.operators.map((operator) => operatorBox(operator, figures.get(operator.name), places.get(operator.name), boxWidth, { status, topology })));
}
