import { chart } from "./chart.js";
import { h } from "./dom.js";
import { duration, percent, rate, short } from "./format.js";
import { graph, labelOf } from "./graph.js";
import { badge, legend, numberColumn, panel, sorted, table, timeBar } from "./parts.js";

// As in the style sheets.
const panelInset = 34;
const cardGap = 16;

const order = { title: "Busy", sign: -1 };
const columns = [
  { title: "Operator", cell: (operator) => [h("b", operator.label), operator.label !== operator.name && h("span.quiet", ` ${operator.name}`)] },
  numberColumn("In", "rate_in", rate),
  numberColumn("Out", "rate_out", rate),
  { title: "Time", class: "wide", cell: timeBar },
  numberColumn("Busy", "busy", percent),
  numberColumn("Blocked", "blocked", percent),
  numberColumn("Idle", "idle", percent),
  {
    title: "Busiest task",
    cell: (operator) => (operator.busiest < 0.005 ? null : `${operator.busiest_task} (${percent(operator.busiest)})`),
    sort: (operator) => operator.busiest,
  },
];

function charts(points, width) {
  const across = width < 780 ? 1 : 3;
  const each = Math.floor((width - cardGap * (across - 1)) / across) - panelInset;
  const card = (title, fields, format, note) => chart({ title, points, fields, format, note, width: each });
  return h("div.charts", { style: { gridTemplateColumns: `repeat(${across}, 1fr)` } },
    card("Input", ["rate"], short, () => "records a second"),
    card("Lag", ["lag"], short, () => "offsets to commit"),
    card("Latency, read to commit", ["latency_ms", "worst_latency_ms"], duration,
      (point) => (point.latency_ms === null ? "nothing was committed" : `worst ${duration(point.worst_latency_ms)}`)));
}

export function overview({ status, topology, history }, width) {
  const key = legend([["busy", "busy"], ["blocked", "blocked"], ["idle", "idle"], ["shuffle", "repartition"], ["store", "has a store"]]);
  const title = ["Topology", status.bottleneck && badge(`held up by ${labelOf(status.bottleneck, topology)}`, "busy")];
  const operators = status.operators.map((operator) => ({ ...operator, label: labelOf(operator.name, topology) }));
  return [
    charts(history.points, width),
    panel(title, key, graph(topology, status, width - panelInset)),
    panel("Operators", null, table(columns, sorted(columns, operators, order), order)),
  ];
}
