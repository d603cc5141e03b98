// What several views are made of.
import { h } from "./dom.js";
import { percent } from "./format.js";

export const redraw = () => dispatchEvent(new Event("redraw"));

export const panel = (title, aside, ...content) => h("section.panel", h("div.panel-head", h("h2", title), aside), content);

export const empty = (text) => h("p.empty", text);

export const badge = (text, tone) => h("span.badge", { class: tone }, text);

/** What to call a task's state, and its tone. */
export function stateOf(task) {
  if (task.state === "starting" && task.restore_lag > 0) return ["restoring", "info"];
  if (task.state === "running" && task.moving_to) return ["moving", "info"];
  return [task.state, { running: "good", halted: "bad", starting: "info" }[task.state] ?? "warn"];
}

const segment = (tone, share) => h("i", { class: tone, style: { width: `${share * 100}%` } });

export const progress = (share) => h("span.bar", segment("done", share));

export function timeBar({ busy, blocked, idle }) {
  const title = `${percent(busy)} busy, ${percent(blocked)} blocked, ${percent(idle)} idle`;
  return h("span.bar", { title }, segment("busy", busy), segment("blocked", blocked));
}

export const legend = (entries) => h("div.legend", entries.map(([tone, text]) => h("span", h("i.swatch", { class: tone }), text)));

/** Each column is {title, cell(row), class}. With `order`, those that have a sort(row) can be sorted by. */
export function table(columns, rows, order) {
  const sortBy = (column) => () => {
    Object.assign(order, { title: column.title, sign: order.title === column.title ? -order.sign : -1 });
    redraw();
  };
  const head = (column) => {
    const direction = order?.title === column.title && (order.sign > 0 ? "ascending" : "descending");
    const title = order && column.sort ? h("button", { onclick: sortBy(column) }, column.title) : column.title;
    return h("th", { class: column.class, "aria-sort": direction }, title);
  };
  const line = (row) => h("tr", columns.map((column) => h("td", { class: column.class }, column.cell(row) ?? "–")));
  return h("div.scroll", h("table", h("thead", h("tr", columns.map(head))), h("tbody", rows.map(line))));
}

export function sorted(columns, rows, { title, sign }) {
  const key = columns.find((column) => column.title === title).sort;
  return rows.toSorted((one, other) => sign * (key(one) - key(other)));
}

export const numberColumn = (title, field, format) => ({
  title,
  class: "number",
  cell: (row) => format(row[field]),
  sort: (row) => row[field] ?? -1,
});

export function pager(text, back, forward) {
  const button = (label, onclick) => h("button.button", { onclick, disabled: !onclick }, label);
  return h("div.pager", h("span", text), button("Previous", back), button("Next", forward));
}
