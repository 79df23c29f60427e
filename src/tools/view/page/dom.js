// Builds elements. Strings become text nodes, so nothing from a file is ever parsed as markup.

const byId = (id) => document.getElementById(id);

/** `classes` is a string, or an object whose true entries count. Children that are false, empty or null are dropped. */
function element(tag, classes, ...children) {
  const node = document.createElement(tag);
  node.className = typeof classes === "string" ? classes : Object.keys(classes).filter((name) => classes[name]).join(" ");
  return fill(node, ...children);
}

function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

/** As fill, for a part of the page that can hold the focus. That stays on the same step, chunk or place in a list. */
function redraw(node, ...children) {
  const focused = node.contains(document.activeElement) && document.activeElement;
  const index = [...node.querySelectorAll("button")].indexOf(focused);
  const nameOf = ({ dataset }) => dataset.step ?? dataset.cell;
  fill(node, ...children);
  if (!focused) return node;
  const buttons = [...node.querySelectorAll("button")];
  const same = nameOf(focused) ? buttons.find((other) => nameOf(other) === nameOf(focused)) : buttons[index];
  (same ?? buttons[0] ?? node).focus({ preventScroll: true });
  return node;
}

function button(classes, onClick, ...children) {
  const node = element("button", classes, ...children);
  node.addEventListener("click", onClick);
  return node;
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return fill(node, ...children);
}

function placed(node, pixels) {
  for (const [side, value] of Object.entries(pixels)) node.style[side] = `${value}px`;
  return node;
}

const withCommas = (number) => number.toLocaleString("en");
