// The only ways in which the page builds content. Strings become text nodes.

export const $ = (id) => document.getElementById(id);

export function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== undefined) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

// link makes an anchor of an http(s) address, and plain text of anything else.
export function link(address, label) {
  const text = label || address;
  if (!/^https?:\/\//i.test(address)) return el("span", {}, text);
  return el("a", { href: address, title: address, target: "_blank", rel: "noopener noreferrer" }, text);
}

const drawn = new WeakMap();

// sync makes parent's children match items, redrawing only those that changed,
// so that focus and selection survive an update.
export function sync(parent, items, keyOf, draw) {
  const old = new Map([...parent.children].map((node) => [drawn.get(node).key, node]));
  const nodes = items.map((item) => {
    const [key, version] = [keyOf(item), JSON.stringify(item)];
    if (drawn.get(old.get(key))?.version === version) return old.get(key);
    const node = draw(item);
    drawn.set(node, { key, version });
    return node;
  });
  const focused = [...old].find(([, node]) => node.contains(document.activeElement));
  const keep = new Set(nodes);
  for (const node of old.values()) if (!keep.has(node)) node.remove();
  nodes.forEach((node, i) => {
    if (parent.children[i] !== node) parent.insertBefore(node, parent.children[i] ?? null);
  });
  if (focused && !focused[1].isConnected) {
    nodes.find((node) => drawn.get(node).key === focused[0])?.focus({ preventScroll: true });
  }
}

let toastTimer;

export function toast(text, kind = "error") {
  Object.assign($("toast"), { textContent: text, hidden: false }).dataset.kind = kind;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("toast").hidden = true), kind === "info" ? 3000 : 8000);
}
