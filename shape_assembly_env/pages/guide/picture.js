// A picture that can be zoomed and dragged, and whose pieces can be chosen.
// A figure's coordinates are the pixels of its image. A box is [left, top, right, bottom].

// In the screen's pixels: a number's least height, the least piece that has room for one, the
// largest that zooming makes it, the locator's longer side, and how far a tap may slip.
const LEAST_NUMBER = 12, LEAST_NUMBERED_PIECE = 24, LARGEST_PIECE = 900, LOCATOR = 56, SLIP = 6;
const ZOOM_STEP = 1.5;
// The room that is left around a box, as a share of its size.
const MARGIN = 0.06;
// Pieces are in one row if their centres are level to within this share of their size.
const ROW_SLACK = 0.55;
// A ring around a seam keeps this share of a piece's size away from it.
const RING_GAP = 0.16;

const clamp = (value, least, most) => Math.max(least, Math.min(value, most));
const centreOf = ([left, top, right, bottom]) => [(left + right) / 2, (top + bottom) / 2];
const sizeOf = ([left, top, right, bottom]) => [right - left, bottom - top];
const overlap = (a, b) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];

function boxAround(boxes) {
  const all = (side) => boxes.map((box) => box[side]);
  return [Math.min(...all(0)), Math.min(...all(1)), Math.max(...all(2)), Math.max(...all(3))];
}

function boxOfPath(path) {
  const values = path.match(/-?[\d.]+/g)?.map(Number) ?? [0, 0];
  return boxAround(values.flatMap((x, at) => (at % 2 ? [] : [[x, values[at + 1], x, values[at + 1]]])));
}

/** With each piece's path, box and spot for its number. Paths and images are drawn by `transform`. */
function figureFrom({ paths, spots, ...figure }, id) {
  const shapes = Object.entries(paths).map(([index, path]) => [index, { path, box: boxOfPath(path), spot: spots[index] }]);
  return { ...figure, id, shapes: Object.fromEntries(shapes), transform: "", turnBox: (box) => box };
}

/** Anticlockwise, by so many right angles. */
function turned(figure, quarters) {
  if (!quarters) return figure;
  const [width, height] = figure.size;
  const turnBox = ([left, top, right, bottom]) => [top, width - right, bottom, width - left];
  const shapes = Object.entries(figure.shapes).map(
    ([index, { path, box, spot: [x, y] }]) => [index, { path, box: turnBox(box), spot: [y, width - x] }],
  );
  return turned({
    ...figure,
    size: [height, width],
    shapes: Object.fromEntries(shapes),
    transform: `matrix(0 -1 1 0 0 ${width}) ${figure.transform}`,
    turnBox: (box) => turnBox(figure.turnBox(box)),
  }, quarters - 1);
}

function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  element.append(...children);
  return setAttributes(element, attributes);
}

/** One piece by itself, cut from its figure. */
function closeUp(figure, index) {
  const { path, box } = figure.shapes[index];
  const [x, y] = centreOf(box), [width, height] = sizeOf(box).map((side) => side * (1 + 2 * MARGIN));
  const id = `outline-${figure.id}-${index}`;
  return svg(
    "svg", { viewBox: `${x - width / 2} ${y - height / 2} ${width} ${height}` },
    svg(
      "g", { transform: figure.transform },
      svg("clipPath", { id }, svg("path", { d: path, "clip-rule": "evenodd" })),
      svg("use", { href: `#image-${figure.id}`, "clip-path": `url(#${id})` }),
      svg("path", { d: path, stroke: "currentColor" }),
    ),
  );
}

class Picture {
  figure;
  #section; #view; #pieces;
  #centre; #zoom;  // At a zoom of 1, the whole figure just fits.
  #drawn = new Map();  // Each piece's outline and number.
  #chosen = [];  // Their shapes.

  constructor(section, pieces, onChoose) {
    this.#section = section;
    this.#view = this.#part(".view");
    this.#pieces = pieces;
    this.#part(".zoom-in").onclick = () => this.#zoomBy(ZOOM_STEP);
    this.#part(".zoom-out").onclick = () => this.#zoomBy(1 / ZOOM_STEP);
    this.#followWheel();
    this.#followPointers(onChoose);
    new ResizeObserver(() => this.#draw()).observe(this.#view);
  }

  show(figure) {
    if (figure === this.figure) return;
    this.figure = figure;
    this.#drawn = new Map(Object.entries(figure.shapes).map(([index, { path }]) => [
      Number(index), [svg("path", { d: path, "data-index": index }), this.#number(index)],
    ]));
    const drawn = [...this.#drawn.values()];
    this.#part(".pieces").replaceChildren(...drawn.map(([outline]) => outline));
    this.#part(".numbers").replaceChildren(...drawn.map(([, number]) => number));
    this.#part(".remarks").replaceChildren(svg("use", { href: `#remarks-${figure.id}` }));
    for (const image of [".image", ".locator use"]) this.#part(image).setAttribute("href", `#image-${figure.id}`);
    for (const part of [".turning", ".locator use"]) this.#part(part).setAttribute("transform", figure.transform);
    this.showWhole();
  }

  /** `classesOf(index)` says which of the style's classes a piece has. */
  style(classesOf) {
    for (const [index, elements] of this.#drawn) {
      for (const [name, applies] of Object.entries(classesOf(index))) {
        for (const element of elements) element.classList.toggle(name, applies);
      }
    }
  }

  /** Outline these pieces, and enlarge their numbers. */
  mark(indices) {
    const here = indices.filter((index) => index in this.figure.shapes);
    const { shapes, transform } = this.figure;
    const lines = (name) => here.map((index) => svg("path", { class: name, d: shapes[index].path, transform }));
    this.#overlay([...lines("shadow"), ...lines("outline")], here);
    this.#part(".remarks").style.visibility = "";
  }

  /** Fill the view with the seam of two pieces. Nothing is drawn on it, and no other is red. */
  showSeam(pair, path) {
    const shapes = pair.map((index) => this.figure.shapes[index]), { pieceSize, turnBox } = this.figure;
    const widened = ([left, top, right, bottom], room) => [left - room, top - room, right + room, bottom + room];
    const ring = path && widened(turnBox(boxOfPath(path)), RING_GAP * pieceSize);
    const numbers = shapes.map(({ spot }) => widened([...spot, ...spot], pieceSize / 3));
    const box = boxAround(ring ? [ring, ...numbers] : shapes.map((shape) => shape.box));
    const frame = ring && { x: ring[0], y: ring[1], width: sizeOf(ring)[0], height: sizeOf(ring)[1] };
    const lines = ring ? ["casing", "ring"].map((name) => svg("rect", { class: name, rx: pieceSize / 6, ...frame })) : [];
    this.#overlay(lines, pair);
    this.#part(".remarks").style.visibility = "hidden";
    this.#moveTo(centreOf(box), this.#scaleToFit(box) / this.#wholeScale);
  }

  showWhole() {
    this.#moveTo(this.figure.size.map((side) => side / 2), 1);
  }

  /** Bring a piece into view, `pixels` across or more. With `keepsZoom`, a closer view stays so. */
  reveal(index, pixels, keepsZoom) {
    const { box } = this.figure.shapes[index];
    const wanted = keepsZoom && this.#showsNumbers ? this.#scale : pixels / this.figure.pieceSize;
    const zoom = Math.max(1, Math.min(wanted, this.#scaleToFit(box)) / this.#wholeScale);
    const stays = Math.abs(zoom / this.#zoom - 1) < 0.01 && this.#hasRoomAround(box);
    this.#moveTo(stays ? this.#centre : centreOf(box), zoom);
  }

  /** The next piece of its row or column in a direction. At the edge, it is the piece itself. */
  pieceBeyond(index, [across, down]) {
    const shapes = this.figure.shapes;
    if (!(index in shapes)) return Number(Object.keys(shapes)[0] ?? index);
    const [x, y] = shapes[index].spot;
    let best = index, least = Infinity;
    for (const [other, { spot: [u, v] }] of Object.entries(shapes)) {
      const ahead = (u - x) * across + (v - y) * down, aside = Math.abs((u - x) * down - (v - y) * across);
      const inLine = aside < Math.min(ahead, ROW_SLACK * this.figure.pieceSize);
      if (inLine && ahead + aside < least) [best, least] = [Number(other), ahead + aside];
    }
    return best;
  }

  #part(selector) {
    return this.#section.querySelector(selector);
  }

  #number(index) {
    const [x, y] = this.figure.shapes[index].spot;
    return svg("text", { x, y }, this.#pieces[index].number);
  }

  #overlay(lines, indices) {
    this.#chosen = indices.map((index) => this.figure.shapes[index]);
    this.#part(".chosen").replaceChildren(...lines, ...indices.map((index) => this.#number(index)));
    this.style((index) => ({ covered: indices.includes(index) }));
  }

  // A scale is in the screen's pixels for each of the figure's.

  get #screenSize() {
    return [this.#view.clientWidth || 1, this.#view.clientHeight || 1];
  }

  get #wholeScale() {
    return Math.min(...this.#screenSize.map((pixels, axis) => pixels / this.figure.size[axis]));
  }

  get #scale() {
    return this.#zoom * this.#wholeScale;
  }

  get #extent() {
    return this.#screenSize.map((pixels) => pixels / this.#scale);
  }

  get #showsNumbers() {
    return this.figure.pieceSize * this.#scale >= LEAST_NUMBERED_PIECE;
  }

  #scaleToFit(box) {
    return Math.min(...sizeOf(box).map((side, axis) => this.#screenSize[axis] / side)) / (1 + 2 * MARGIN);
  }

  #hasRoomAround(box) {
    const reach = sizeOf(box).map((side) => (side + this.figure.pieceSize) / 2);
    return centreOf(box).every((at, axis) => Math.abs(at - this.#centre[axis]) + reach[axis] < this.#extent[axis] / 2);
  }

  #limited(zoom) {
    return clamp(zoom, 1, LARGEST_PIECE / this.figure.pieceSize / this.#wholeScale);
  }

  #moveTo(centre, zoom) {
    this.#zoom = this.#limited(zoom);
    this.#centre = centre.map((at, axis) => {
      const side = this.figure.size[axis], half = Math.min(this.#extent[axis], side) / 2;
      return clamp(at, half, side - half);
    });
    this.#draw();
  }

  /** Of the chosen pieces, or with none, of the view. */
  get #chosenCentre() {
    return this.#chosen.length ? centreOf(boxAround(this.#chosen.map(({ box }) => box))) : this.#centre;
  }

  #zoomBy(factor) {
    this.#moveTo(this.#chosenCentre, this.#zoom * factor);
  }

  /** Zoom about a point of the screen, and carry what is there to another. */
  #pull(from, to, factor) {
    const { left, top, right, bottom } = this.#view.getBoundingClientRect();
    const middle = centreOf([left, top, right, bottom]), zoom = this.#limited(this.#zoom * factor);
    const held = from.map((at, axis) => this.#centre[axis] + (at - middle[axis]) / this.#scale);
    this.#moveTo(to.map((at, axis) => held[axis] - (at - middle[axis]) / (zoom * this.#wholeScale)), zoom);
  }

  #followWheel() {
    this.#view.addEventListener("wheel", (event) => {
      event.preventDefault();
      const point = [event.clientX, event.clientY];
      this.#pull(point, point, ZOOM_STEP ** clamp(-event.deltaY / 150, -1, 1));
    }, { passive: false });
  }

  /** One pointer drags or taps, and two pinch. */
  #followPointers(onChoose) {
    const pointers = new Map();
    let travel = 0, pressed;
    const grip = () => {
      const [first, second = first] = pointers.values();
      const box = [...first, ...second];
      return { at: centreOf(box), span: Math.hypot(...sizeOf(box)) || 1 };
    };
    this.#view.onpointerdown = (event) => {
      if (event.button) return;
      [travel, pressed] = [pointers.size ? Infinity : 0, event.target.dataset.index];
      pointers.set(event.pointerId, [event.clientX, event.clientY]);
      this.#view.setPointerCapture(event.pointerId);
    };
    this.#view.onpointermove = (event) => {
      if (!pointers.has(event.pointerId)) return;
      const before = grip();
      pointers.set(event.pointerId, [event.clientX, event.clientY]);
      const after = grip();
      travel += Math.hypot(...sizeOf([...before.at, ...after.at]));
      this.#pull(before.at, after.at, after.span / before.span);
    };
    this.#view.onpointerup = (event) => {
      if (pointers.delete(event.pointerId) && travel < SLIP && pressed) onChoose(Number(pressed));
    };
    this.#view.onpointercancel = (event) => pointers.delete(event.pointerId);
  }

  #draw() {
    const { size, shapes, numberSize } = this.figure, [width, height] = this.#extent;
    const [x, y] = [this.#centre[0] - width / 2, this.#centre[1] - height / 2];
    const pixels = clamp(numberSize * this.#scale, LEAST_NUMBER, 2 * LEAST_NUMBER);
    setAttributes(this.#view, { viewBox: `${x} ${y} ${width} ${height}`, "font-size": pixels / this.#scale });
    this.#part(".numbers").style.display = this.#showsNumbers ? "" : "none";
    // The browser would lay out thousands of hidden pieces again at every move.
    this.style((index) => ({ "out-of-view": !overlap(shapes[index].box, [x, y, x + width, y + height]) }));

    const locator = this.#part(".locator"), shrink = LOCATOR / Math.max(...size);
    setAttributes(locator, { viewBox: `0 0 ${size.join(" ")}`, width: size[0] * shrink, height: size[1] * shrink });
    setAttributes(this.#part(".locator rect"), { x, y, width, height });
    locator.style.display = this.#zoom > ZOOM_STEP ? "" : "none";
    locator.classList.toggle("left", this.#chosenCentre[0] > this.#centre[0] + 1);  // Out of its way.
  }
}
