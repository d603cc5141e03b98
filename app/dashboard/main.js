// The frame: it polls the node, and draws the view that the address names.
import { get, hasToken, NeedsToken, setToken } from "./api.js";
import { h, show } from "./dom.js";
import { errors } from "./errors.js";
import { clock, whole } from "./format.js";
import { concernsOf } from "./health.js";
import { nodes } from "./nodes.js";
import { overview } from "./overview.js";
import { badge, empty } from "./parts.js";
import { stores } from "./stores.js";
import { tasks } from "./tasks.js";

const pollMs = 2000;
const views = new Map(Object.entries({ overview, nodes, tasks, errors, stores }));
const root = document.documentElement;
const main = document.getElementById("main");

/** The last complete set of answers, and why the last attempt failed, if it did. */
let data = null;
let trouble = null;
let timer = null;

function place() {
  const [, view, detail] = location.hash.match(/^#?(\w*)\/?(.*)/);
  return { view: views.has(view) ? view : "overview", detail: new URLSearchParams(`d=${detail}`).get("d") };
}

function switchTheme() {
  const isDark = (root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light")) === "dark";
  localStorage.setItem("theme", (root.dataset.theme = isDark ? "light" : "dark"));
}

function header(concerns) {
  const status = data?.status;
  const counts = { nodes: status?.nodes.length, tasks: status?.tasks.length, errors: status?.errors.length, stores: data?.stores.stores.length };
  const tab = (name) =>
    h("a", { href: `#${name}`, "aria-current": name === place().view && "page" }, name, counts[name] > 0 && h("small", whole(counts[name])));
  return [
    h("div.identity", h("img", { src: "logo.svg", alt: "Millrace" }), h("h1", status?.application ?? "Millrace"),
      status && badge(concerns[0]?.label ?? "Running", concerns[0]?.tone ?? "good")),
    h("nav", status && [...views.keys()].map(tab)),
    h("span.quiet.origin", { title: status?.log }, status && `${status.node} · ${clock(status.time)}`),
    h("button.theme", { onclick: switchTheme, title: "Light or dark", "aria-label": "Light or dark" }),
  ];
}

function signIn() {
  const onsubmit = (event) => {
    event.preventDefault();
    setToken(new FormData(event.target).get("token"));
    poll();
  };
  return h("form.panel.sign-in", { id: "sign-in", onsubmit },
    h("h2", "This node needs its token"),
    h("p.quiet", hasToken() ? "That token was not accepted." : "It is the one that the node was started with. Only this tab keeps it."),
    h("input", { name: "token", type: "password", "aria-label": "Token", required: true, autofocus: true }),
    h("button.button.primary", "Open the dashboard"));
}

function notice({ tone, label, text, view }) {
  return h("p.notice", { class: tone }, h("b", label), h("span", text), view && view !== place().view && h("a", { href: `#${view}` }, `See ${view}`));
}

function draw() {
  const lost = trouble && data && { tone: "bad", label: "Out of date", text: `Last heard at ${clock(data.status.time)}: ${trouble.message}.` };
  const concerns = [lost, ...(data ? concernsOf(data.status) : [])].filter(Boolean);
  show(document.getElementById("header"), header(concerns));
  document.title = data ? `${data.status.application} · Millrace` : "Millrace";
  if (trouble instanceof NeedsToken) return show(main, [signIn()]);
  if (!data) return show(main, [empty(trouble ? `Waiting: ${trouble.message}.` : "Loading…")]);
  const { view, detail } = place();
  show(main, [h("div.notices", concerns.map(notice)), h("div.view", { id: `view-${view}` }, views.get(view)(data, main.clientWidth, detail))]);
}

async function poll() {
  clearTimeout(timer);
  try {
    // The node may have been replaced by one with another topology, so that is read each time too.
    const [status, history, topology, storeList] = await Promise.all(["status", "history", "topology", "stores"].map((path) => get(path)));
    data = { status, history, topology, stores: storeList };
    trouble = null;
  } catch (error) {
    trouble = error;
  }
  clearTimeout(timer);
  if (!(trouble instanceof NeedsToken) && !document.hidden) timer = setTimeout(poll, pollMs);
  draw();
}

if (localStorage.getItem("theme")) root.dataset.theme = localStorage.getItem("theme");
for (const event of ["hashchange", "redraw"]) addEventListener(event, draw);
new ResizeObserver(() => requestAnimationFrame(draw)).observe(main);
document.addEventListener("visibilitychange", () => document.hidden || poll());
poll();
