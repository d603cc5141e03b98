// Places a topology's operators. Each stage is a band that reads like text: left to right, wrapping where it must.

export const box = { height: 58, least: 150, most: 260 };
const gap = { x: 30, y: 12, line: 26, band: 20 };
const inset = { x: 40, top: 34, bottom: 14 };

/** Gives each operator a layer, and each edge a waypoint in every layer that it skips. */
function layersOf(operators, edges) {
  const slots = new Map(operators.map(({ name }) => [name, { name, layer: 0, parents: [] }]));
  const own = edges.filter((edge) => !edge.repartition && slots.has(edge.from));
  const childrenOf = (slot) => own.filter((edge) => edge.from === slot.name).map((edge) => slots.get(edge.to));
  // Every operator comes after its inputs.
  for (const slot of slots.values()) {
    for (const child of childrenOf(slot)) child.layer = Math.max(child.layer, slot.layer + 1);
  }
  const all = [...slots.values()];
  for (const slot of slots.values()) {
    const waypoints = [slot];
    for (const child of childrenOf(slot)) {
      while (slot.layer + waypoints.length < child.layer) {
        waypoints.push({ from: slot.name, layer: slot.layer + waypoints.length, parents: [waypoints.at(-1)] });
      }
      child.parents.push(waypoints[child.layer - slot.layer - 1]);
    }
    all.push(...waypoints.slice(1));
  }
  const layers = [];
  for (const slot of all) (layers[slot.layer] ??= []).push(slot);
  return layers;
}

function giveRows(layers) {
  const wanted = (slot) => (slot.parents.length ? Math.min(...slot.parents.map((parent) => parent.row)) : 0);
  for (const layer of layers) {
    let free = 0;
    for (const slot of layer.sort((one, other) => wanted(one) - wanted(other))) {
      slot.row = Math.max(free, wanted(slot));
      free = slot.row + 1;
    }
  }
}

function rounded(points) {
  const towards = ([x, y], [toX, toY]) => {
    const step = (span) => Math.sign(span) * Math.min(7, Math.abs(span) / 2);
    return [x + step(toX - x), y + step(toY - y)];
  };
  const corners = points.slice(1, -1).map((corner, i) => `L${towards(corner, points[i])}Q${corner} ${towards(corner, points[i + 2])}`);
  return `M${points[0]}${corners.join("")}L${points.at(-1)}`;
}

/** An edge to another line runs in the gaps between boxes, and down the left margin. */
function route(from, to, width) {
  const start = [from.x + (from.name ? width : 0), from.y + box.height / 2];
  const end = [to.x, to.y + box.height / 2];
  const turn = from.x + width + gap.x / 2;
  const isInside = from.stage === to.stage;
  if (isInside && from.x < to.x) return `M${start}H${from.x + width}C${turn},${start[1]} ${turn},${end[1]} ${end}`;
  const floor = isInside ? from.floor : from.stage.top + from.stage.height + gap.band / 2;
  const margin = to.x - (isInside ? 14 : 26);
  return rounded([start, [turn, start[1]], [turn, floor], [margin, floor], [margin, end[1]], end]);
}

/** Returns the height that the stage needs. */
function placeSlots(stage, columns, pitch) {
  let y = stage.top + inset.top;
  for (let first = 0; first < stage.layers.length; first += columns) {
    const line = stage.layers.slice(first, first + columns).flat();
    const rows = [...new Set(line.map((slot) => slot.row))].sort((one, other) => one - other);
    const bottom = y + rows.length * (box.height + gap.y) - gap.y;
    for (const slot of line) {
      const x = stage.left + inset.x + (slot.layer - first) * pitch;
      Object.assign(slot, { stage, x, y: y + rows.indexOf(slot.row) * (box.height + gap.y), floor: bottom + gap.line / 2 });
    }
    y = bottom + gap.line;
  }
  return y - gap.line + inset.bottom - stage.top;
}

/** Stages stand side by side where they fit, but one that an edge leads to must be at the margin. */
function shelve(stages, width, pitch) {
  const shelves = [];
  for (const stage of stages) {
    stage.width = stage.layers.length * pitch - gap.x + 2 * inset.x;
    const last = shelves.at(-1)?.at(-1);
    const left = last ? last.left + last.width + gap.band : width;
    const fits = !stage.isFed && left + stage.width <= width;
    stage.left = fits ? left : 0;
    if (fits) shelves.at(-1).push(stage);
    else shelves.push([stage]);
  }
  for (const shelf of shelves) shelf.at(-1).width = width - shelf.at(-1).left;
  return shelves;
}

export function layOut(topology, width) {
  const shuffles = topology.edges.filter((edge) => edge.repartition);
  const stages = topology.stages.map((stage) => {
    const operators = topology.operators.filter((operator) => operator.stage === stage.name);
    const layers = layersOf(operators, topology.edges);
    giveRows(layers);
    return { ...stage, layers, isFed: operators.some(({ name }) => shuffles.some((edge) => edge.to === name)) };
  });
  const room = width - 2 * inset.x + gap.x;
  const longest = Math.max(...stages.map((stage) => stage.layers.length));
  const columns = Math.max(1, Math.min(longest, Math.floor(room / (box.least + gap.x))));
  const boxWidth = Math.min(box.most, Math.floor(room / columns) - gap.x);

  let top = 0;
  for (const shelf of shelve(stages, width, boxWidth + gap.x)) {
    const height = Math.max(...shelf.map((stage) => placeSlots(Object.assign(stage, { top }), columns, boxWidth + gap.x)));
    for (const stage of shelf) stage.height = height;
    top += height + gap.band;
  }

  const slots = stages.flatMap((stage) => stage.layers.flat());
  const places = new Map(slots.filter((slot) => slot.name).map((slot) => [slot.name, slot]));
  const inner = slots.flatMap((slot) =>
    slot.parents.map((parent) => ({ from: parent.name ?? parent.from, path: route(parent, slot, boxWidth), ends: Boolean(slot.name) })));
  const between = shuffles.map((edge) => ({ ...edge, path: route(places.get(edge.from), places.get(edge.to), boxWidth), ends: true }));
  return { stages, places, edges: [...inner, ...between], boxWidth, height: top - gap.band };
}
