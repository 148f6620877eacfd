// Small tools for building the screens. Strings always become text, never markup.

export const $ = (selector) => document.querySelector(selector);
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function html(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** Only if they differ, since a button that is replaced under a finger loses the tap. */
export function fill(selector, children) {
  const parent = $(selector), fresh = html("div", {}, ...children);
  if (fresh.innerHTML !== parent.innerHTML) parent.replaceChildren(...fresh.childNodes);
}

/** A message that stays until the person has seen it. */
export function tell(text) {
  const alert = html("p", { className: "alert" }, text, html("button", { onclick: () => alert.remove() }, "OK"));
  $("#alerts").append(alert);
}

/** The files that are chosen with a label's input. The same one may be chosen again. */
export function onFiles(selector, take) {
  $(`${selector} input`).onchange = ({ target }) => {
    const files = [...target.files];
    target.value = "";
    if (files.length) take(files);
  };
}

/** The outer ring of a GeoJSON polygon. */
export const ringOf = (polygon) => polygon.coordinates[0];
export const pathOf = (ring) => `M${ring.flat().map((value) => value.toFixed(1)).join(" ")}Z`;

export function boxOf(ring) {
  const [xs, ys] = [0, 1].map((axis) => ring.map((point) => point[axis]));
  const [left, top, right, bottom] = [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
  return { x: (left + right) / 2, y: (top + bottom) / 2, size: Math.sqrt((right - left) * (bottom - top)) };
}
