// What the person has done. It is kept in tables, "laid", "marks" and "view", by the browser or
// by the app. Either store has `table(name)`, and `change({name: {key: value}})`, in which null
// removes an entry.

// The way up is remembered by so many pieces, since a correction may move some of them.
const ANCHORS = 16;
// A larger part that is wrongly joined is only parted from the rest, and not taken to pieces.
const MOST_TAKEN_UP = 5;

/** The browser's own storage, so that the work outlasts the page. Another tab may change it. */
class BrowserStore {
  problem = "";
  #name; #initial; #tables = {};

  constructor(name, initial, onChange) {
    [this.#name, this.#initial] = [name, initial];
    addEventListener("storage", () => {
      this.#tables = {};
      onChange();
    });
  }

  table(name) {
    return (this.#tables[name] ??= this.read(`${name}/${this.#name}`) ?? this.#initial[name] ?? {});
  }

  change(changes) {
    for (const [name, entries] of Object.entries(changes)) {
      const merged = Object.entries({ ...this.table(name), ...entries });
      this.#tables[name] = Object.fromEntries(merged.filter(([, value]) => value !== null));
      const text = JSON.stringify(this.#tables[name]);
      this.#attempt(() => localStorage.setItem(`shape-assembly/1/${name}/${this.#name}`, text));
    }
  }

  read(key) {
    return this.#attempt(() => JSON.parse(localStorage.getItem(`shape-assembly/1/${key}`)));
  }

  #attempt(action) {
    try {
      return action();
    } catch {
      this.problem = "This browser keeps nothing for the page, so closing it loses your place.";
    }
  }
}

/**
 * The pieces that are laid, in the order of laying. Each is stored with those that it was laid
 * against, so a later answer shows which of them lie wrongly. `refresh` reads the store.
 */
class LaidPieces {
  order; misplaced;
  #pieces; #store; #indices; #laid;

  constructor(pieces, store) {
    [this.#pieces, this.#store] = [pieces, store];
    this.#indices = new Map(pieces.map((piece, index) => [piece.id, index]));
  }

  refresh() {
    const table = this.#store.table("laid"), known = (ids) => ids.flatMap((id) => this.#indices.get(id) ?? []);
    const stored = known(Object.keys(table));
    const contacts = stored.flatMap((index) => known(table[this.#pieces[index].id]).map((other) => [index, other]));
    const built = this.#pieces.flatMap((piece, index) => (piece.built && piece.pose ? index : []));
    const present = new Set([...built, ...stored]);
    this.misplaced = this.#misplacedBy(contacts.filter(([, other]) => present.has(other)));
    this.order = stored.filter((index) => !this.misplaced.includes(index));
    this.#laid = new Set([...built, ...this.order]);
  }

  has(index) {
    return this.#laid.has(index);
  }

  get count() {
    return this.#laid.size;
  }

  lay(index) {
    const { id, neighbours } = this.#pieces[index];
    const against = neighbours.filter((other) => this.has(other)).map((other) => this.#pieces[other].id);
    if (id in this.#store.table("laid")) this.takeUp([index]);
    this.#store.change({ laid: { [id]: against } });
    this.refresh();
  }

  /** Nothing lies against them any more either. */
  takeUp(indices) {
    const ids = new Set(indices.map((index) => this.#pieces[index].id)), laid = {};
    for (const [id, against] of Object.entries(this.#store.table("laid"))) {
      if (ids.has(id)) laid[id] = null;
      else if (against.some((other) => ids.has(other))) laid[id] = against.filter((other) => !ids.has(other));
    }
    this.#store.change({ laid });
    this.refresh();
  }

  /** Of two pieces that lie together and should not, the one with less of the work attached. */
  #misplacedBy(contacts) {
    const holds = ([index, other]) => other in this.#pieces[index].seams;
    const parts = new Map(contacts.flat().map((index) => [index, [index]]));
    for (const pair of contacts.filter(holds)) {
      const [small, large] = pair.map((index) => parts.get(index)).sort((a, b) => a.length - b.length);
      if (small === large) continue;
      large.push(...small);
      for (const index of small) parts.set(index, large);
    }
    const broken = contacts.filter((pair) => !holds(pair));
    // Among parts of one size, the piece that is parted from most others is the wrong one.
    const weight = (index) => {
      const { built, neighbours } = this.#pieces[index], partings = broken.filter((pair) => pair.includes(index));
      return built ? Infinity : neighbours.length && parts.get(index).length + 1 / (1 + partings.length);
    };
    const wrong = broken.flatMap(([later, earlier]) => {
      const index = weight(earlier) < weight(later) ? earlier : later, part = parts.get(index);
      return part.length <= MOST_TAKEN_UP && !(part.includes(earlier) && part.includes(later)) ? part : index;
    });
    return [...new Set(wrong)].filter((index) => !this.#pieces[index].built);
  }
}

/** How the picture is turned. The angles of some pieces are stored, which suits any later answer. */
class WayUp {
  #pieces; #store;

  constructor(pieces, store) {
    [this.#pieces, this.#store] = [pieces.filter((piece) => piece.pose), store];
  }

  /** Anticlockwise. At first, a part that is built already needs the least turning. */
  get quarters() {
    const angles = this.#store.table("view"), votes = [0, 0, 0, 0];
    for (const { id, pose, built } of this.#pieces) {
      const quarters = Math.round(((angles[id] ?? 0) - pose.angle) / 90) & 3;
      votes[quarters] += id in angles ? 1 : built ? 0.01 : 0;
    }
    return votes.indexOf(Math.max(...votes));
  }

  remember(anchors, quarters = this.quarters) {
    const view = Object.fromEntries(Object.keys(this.#store.table("view")).map((id) => [id, null]));
    for (const { id, pose } of anchors.filter((piece) => piece.pose).slice(0, ANCHORS)) {
      view[id] = Math.round(pose.angle + 90 * quarters);
    }
    this.#store.change({ view: { ...view, quarters: quarters & 3 } });
  }
}
