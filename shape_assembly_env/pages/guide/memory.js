// What the person has done, kept by the browser so that it outlasts the page.

/** One value in the browser's storage. Another tab may change it, and then `onChange` is called. */
class Stored {
  #key;

  constructor(key, initial, { onChange, onRefusal }) {
    this.#key = `shape-assembly/1/${key}`;
    this.onRefusal = onRefusal;
    this.value = this.#attempt(() => JSON.parse(localStorage.getItem(this.#key))) ?? initial;
    addEventListener("storage", (event) => {
      if (event.key !== this.#key) return;
      this.value = JSON.parse(event.newValue) ?? initial;
      onChange();
    });
  }

  save() {
    this.#attempt(() => localStorage.setItem(this.#key, JSON.stringify(this.value)));
  }

  #attempt(action) {
    try {
      return action();
    } catch {
      this.onRefusal();  // Storage is full, or forbidden.
    }
  }
}

/**
 * The pieces that are laid. Each is stored with those that it was laid against, so in the guide
 * to a later answer it is still laid unless that answer parts it from them.
 */
class LaidPieces {
  #pieces; #stored;

  constructor(name, pieces, listeners) {
    this.#pieces = pieces;
    this.#stored = new Stored(`laid/${name}`, {}, listeners);
  }

  has(index) {
    const { key, neighbours } = this.#pieces[index];
    const isNeighbour = (other) => neighbours.some((each) => this.#pieces[each].key === other);
    return this.#stored.value[key]?.every(isNeighbour) ?? false;
  }

  get count() {
    return this.#pieces.filter((_, index) => this.has(index)).length;
  }

  set(index, isLaid) {
    const { key, neighbours } = this.#pieces[index];
    const against = neighbours.filter((other) => this.has(other)).map((other) => this.#pieces[other].key);
    if (isLaid) this.#stored.value[key] = against;
    else delete this.#stored.value[key];
    this.#stored.save();
  }

  clear() {
    for (const { key } of this.#pieces) delete this.#stored.value[key];
    this.#stored.save();
  }
}
