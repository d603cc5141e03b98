// A card with a figure and its last quarter of an hour.
import { h } from "./dom.js";
import { clock } from "./format.js";
import { redraw } from "./parts.js";

const height = 84;
const longestGap = 30_000;
let pointedAt = null;

function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * [1, 2, 4, 6, 8, 10].find((step) => step * unit >= value);
}

/** The stretches in which a series has values. */
function runsOf(points, field) {
  const runs = [];
  let last = -Infinity;
  for (const point of points.filter((each) => each[field] !== null)) {
    if (point.time - last > longestGap) runs.push([]);
    runs.at(-1).push(point);
    last = point.time;
  }
  return runs;
}

/** The first of `fields` is the main one. `note(point)` stands beside its figure. */
export function chart({ title, points, fields, format, note, width }) {
  const end = points.at(-1)?.time ?? Date.now();
  const span = Math.min(Math.max(end - (points[0]?.time ?? end), 60_000), 900_000);
  const shown = points.filter((point) => point.time >= end - span);
  const top = roundUp(Math.max(1, ...shown.flatMap((point) => fields.map((field) => point[field]))));
  const x = (time) => (width * (1 - (end - time) / span)).toFixed(1);
  const y = (value) => (height * (1 - value / top)).toFixed(1);

  const series = (field, index) =>
    runsOf(shown, field).map((run) => {
      const line = run.map((point) => `${x(point.time)},${y(point[field])}`).join("L");
      if (index > 0) return h("path.second", { d: `M${line}h0` });
      const area = `M${x(run[0].time)},${height}L${line}V${height}Z`;
      return [h("path.area", { d: area }), h("path.line", { d: `M${line}h0` })];
    });
  const distance = (point) => Math.abs(point.time - pointedAt);
  const point = pointedAt === null ? shown.at(-1) : shown.toSorted((one, other) => distance(one) - distance(other))[0];
  const pointAt = (time) => {
    pointedAt = time;
    redraw();
  };
  const onpointermove = (event) => pointAt(end - span * (1 - (event.clientX - event.currentTarget.getBoundingClientRect().left) / width));

  return h("section.panel.chart",
    h("h2", title, point && pointedAt !== null && ` at ${clock(point.time)}`),
    h("p.figure", h("strong", format(point?.[fields[0]])), point && h("span", note(point))),
    h("svg", { width, height, role: "img", "aria-label": `${title} over time`, onpointermove, onpointerleave: () => pointAt(null) },
      [0, top / 2, top].map((value) => h("line.grid", { x2: width, y1: y(value), y2: y(value) })),
      fields.map(series),
      h("text.scale", { x: width, y: -5 }, format(top)),
      point && pointedAt !== null && h("line.cursor", { x1: x(point.time), x2: x(point.time), y2: height })),
    h("div.axis", [end - span, end - span / 2, end].map((time) => h("span", clock(time)))));
}
