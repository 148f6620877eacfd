// What the person has done, kept by the browser so that it outlasts the page.

// The way up is remembered by so many pieces, since a correction may move some of them.
const ANCHORS = 16;
// A larger part that is wrongly joined is only parted from the rest, and not taken to pieces.
const MOST_TAKEN_UP = 5;

/** The tables "laid", "marks" and "view", in the browser's storage. Another tab may change them. */
class Store {
  problem = "";
  #name; #tables = {};

  constructor(name, onChange) {
    this.#name = name;
    addEventListener("storage", () => {
      this.#tables = {};
      onChange();
    });
  }

  table(name) {
    return (this.#tables[name] ??= this.read(`${name}/${this.#name}`) ?? {});
  }

  /** By `{table: {key: value}}`, in which null removes an entry. */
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
    this.#indices = new Map(pieces.map((piece, index) => [piece.key, index]));
  }

  refresh() {
    const table = this.#store.table("laid"), known = (keys) => keys.flatMap((key) => this.#indices.get(key) ?? []);
    const stored = known(Object.keys(table));
    const contacts = stored.flatMap((index) => known(table[this.#pieces[index].key]).map((other) => [index, other]));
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
    const { key, neighbours } = this.#pieces[index];
    const against = neighbours.filter((other) => this.has(other)).map((other) => this.#pieces[other].key);
    if (key in this.#store.table("laid")) this.takeUp([index]);
    this.#store.change({ laid: { [key]: against } });
    this.refresh();
  }

  /** Nothing lies against them any more either. */
  takeUp(indices) {
    const keys = new Set(indices.map((index) => this.#pieces[index].key)), laid = {};
    for (const [key, against] of Object.entries(this.#store.table("laid"))) {
      if (keys.has(key)) laid[key] = null;
      else if (against.some((other) => keys.has(other))) laid[key] = against.filter((other) => !keys.has(other));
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
    for (const { key, pose, built } of this.#pieces) {
      const quarters = Math.round(((angles[key] ?? 0) - pose.angle) / 90) & 3;
      votes[quarters] += key in angles ? 1 : built ? 0.01 : 0;
    }
    return votes.indexOf(Math.max(...votes));
  }

  remember(anchors, quarters = this.quarters) {
    const view = Object.fromEntries(Object.keys(this.#store.table("view")).map((key) => [key, null]));
    for (const { key, pose } of anchors.filter((piece) => piece.pose).slice(0, ANCHORS)) {
      view[key] = Math.round(pose.angle + 90 * quarters);
    }
    this.#store.change({ view });
  }
}
