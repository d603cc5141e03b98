// Builds elements. Strings only ever become text, never markup.

const svgTags = new Set(["svg", "path", "line", "circle", "text", "marker"]);
const handlers = ["onclick", "oninput", "onchange", "onsubmit", "onpointermove", "onpointerleave"];

// Control characters, and the marks that reorder text, would hide what a key really is.
const unseen = /[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;
function visible(text) {
  return String(text).replace(unseen, (letter) => {
    const code = letter.charCodeAt(0);
    return code < 0x100 ? `\\x${code.toString(16).padStart(2, "0")}` : `\\u${code.toString(16)}`;
  });
}

const isPresent = (value) => value !== null && value !== undefined && value !== false;

/** As in h("a.class", {href}, children...). The attributes are optional, and absent children are skipped. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = svgTags.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes).filter(([, given]) => isPresent(given))) {
    if (handlers.includes(name)) element[name] = value;
    else if (name === "style") Object.assign(element.style, value);
    else if (name === "class") classes.push(value);
    else element.setAttribute(name, value);
  }
  if (classes.length) element.setAttribute("class", classes.join(" "));
  for (const child of rest.flat(Infinity).filter(isPresent)) element.append(child instanceof Node ? child : visible(child));
  return element;
}

function patch(old, fresh) {
  if (old.nodeName !== fresh.nodeName || old.id !== fresh.id) return old.replaceWith(fresh);
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) === value) continue;
    if (name === "style") old.style.cssText = value;
    else old.setAttribute(name, value);
  }
  for (const name of handlers) old[name] = fresh[name];
  show(old, [...fresh.childNodes]);
}

/** Makes these the parent's children, changing as little as it can, so that focus and selections survive. */
export function show(parent, children) {
  const fresh = children.flat(Infinity).filter(isPresent);
  const old = [...parent.childNodes];
  fresh.forEach((child, index) => (index < old.length ? patch(old[index], child) : parent.append(child)));
  for (const child of old.slice(fresh.length)) child.remove();
}
