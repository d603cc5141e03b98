// The store browser. It reads when it is asked to, not on a timer.
import { get } from "./api.js";
import { h } from "./dom.js";
import { count, moment } from "./format.js";
import { empty, pager, panel, redraw, table } from "./parts.js";

const pageSize = 50;
const kinds = { key_value: "key-value", window: "windows", session: "sessions", versioned: "versions" };

/** The latest reading: its store, parameters, the cursors of the pages so far, and then its rows or its error. */
let reading = {};

async function read(store, parameters, cursors) {
  const mine = { store, parameters, cursors, page: store === reading.store ? reading.page : null, isLoading: true };
  reading = mine;
  queueMicrotask(redraw);
  const query = new URLSearchParams({ ...parameters, limit: pageSize, after: cursors.at(-1) ?? "" });
  try {
    mine.page = await get(`stores/${encodeURIComponent(store)}?${query}`, 65);
  } catch (error) {
    mine.error = error.message;
  }
  mine.isLoading = false;
  redraw();
}

function search(store) {
  const onsubmit = (event) => {
    event.preventDefault();
    const { match, text, start, end, ...flags } = Object.fromEntries(new FormData(event.target));
    const times = Object.entries({ time_from: start, time_to: end }).filter(([, time]) => time);
    const parameters = { ...flags, ...Object.fromEntries(times.map(([name, time]) => [name, new Date(time).getTime()])) };
    read(store.name, text === "" ? parameters : { ...parameters, [match]: text }, []);
  };
  const matches = [store.key_format === "string" && ["prefix", "Key starts with"], ["key", "Key is"], ["from", "Keys from"]];
  const time = (name, label) => h("label", label, h("input", { name, type: "datetime-local", step: 1 }));
  const flag = (name, label) => h("label", h("input", { name, type: "checkbox", value: "true" }), label);
  return h("form.search", { id: `search-${store.name}`, onsubmit },
    h("select", { name: "match", "aria-label": "Match" }, matches.filter(Boolean).map(([value, label]) => h("option", { value }, label))),
    h("input", { name: "text", "aria-label": "Key", placeholder: "any key", autocomplete: "off" }),
    store.kind !== "key_value" && h("div.times", time("start", "From"), time("end", "to")),
    flag("reverse", "Descending"),
    !store.global && flag("standby", "From standbys"),
    h("button.button.primary", "Search"));
}

function rows(store) {
  const { page, error, parameters, cursors, isLoading } = reading;
  if (error) return h("p.notice.bad", error);
  if (!page) return empty("Reading…");
  if (!page.rows.length) return empty("No row matches.");
  const timeColumn = (title, field) => ({ title, class: "quiet", cell: (row) => moment(row[field]) });
  const hasWindows = store.kind === "window" || store.kind === "session";
  const columns = [
    { title: "Key", class: "prose", cell: (row) => h("code", row.key) },
    { title: "Value", class: "prose", cell: (row) => h("code", row.value) },
    ...(hasWindows ? [timeColumn("Start", "start"), timeColumn("End", "end")] : [timeColumn("Timestamp", "timestamp")]),
  ];
  const turnTo = (next) => !isLoading && (() => read(store.name, parameters, next));
  const text = isLoading ? "Reading…" : `Page ${cursors.length + 1} · ${count(page.rows.length, "row")}`;
  return [table(columns, page.rows), pager(text, cursors.length > 0 && turnTo(cursors.slice(0, -1)), page.next && turnTo([...cursors, page.next]))];
}

/** The store's name is what follows "#stores/" in the address. */
export function stores(data, _width, name) {
  const all = data.stores.stores;
  const store = all.find((each) => each.name === name) ?? all[0];
  if (!store) return [panel("Stores", null, empty("This topology has no store that can be read."))];
  if (reading.store !== store.name) read(store.name, {}, []);
  const link = (each) =>
    h("a", { href: `#stores/${encodeURIComponent(each.name)}`, "aria-current": each === store && "page" },
      h("b", each.name),
      h("small", `${kinds[each.kind]} · ${each.global ? "global" : count(each.partitions, "partition")}`));
  const formats = h("span.quiet", `${store.key_format} → ${store.value_format}`);
  return [h("div.browser", h("nav.panel", { "aria-label": "Stores" }, all.map(link)), panel(store.name, formats, search(store), rows(store)))];
}
