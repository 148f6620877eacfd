// One puzzle on the server. Changes show at once, and are sent in order until it has them.

// In milliseconds: between two looks at the status, at rest and while the server works.
const PAUSE = 1000, BUSY_PAUSE = 150;
const UNREACHABLE = "The computer does not answer. Is the app still running there?";

/** The response, or an Error with a message for the person. */
export async function request(method, path, { value, body } = {}) {
  const query = value === undefined ? "" : `?${new URLSearchParams({ value })}`;
  const response = await fetch(path + query, { method, body }).catch(() => null);
  if (!response?.ok) throw new Error((await response?.text()) ?? UNREACHABLE);
  return response;
}

/** It is ready once the server has answered. */
export async function connect(path) {
  const connection = new Connection(path);
  connection.status = await (await connection.ask("GET", "status")).json();
  connection.refresh();
  return connection;
}

class Connection {
  status;
  problem = "";
  onChange = () => {};
  #path; #key; #unsent; #timer; #shown; #isSyncing = false; #isClosed = false;

  constructor(path) {
    this.#path = path;
    // Unsent changes outlast the page, since a restart of the app gives a phone a new link.
    this.#key = `shape-assembly/1/unsent/${new URL(`${path}/`, location).pathname.split("/").at(-2)}`;
    this.#unsent = JSON.parse(localStorage.getItem(this.#key)) ?? [];
  }

  get isWorking() {
    return this.status.busy || this.#unsent.some((changes) => changes.marks);
  }

  ask(method, action, options) {
    return request(method, `${this.#path}/${action}`, options);
  }

  table(name) {
    const table = { ...this.status.record[name] };
    for (const [key, value] of this.#unsent.flatMap((changes) => Object.entries(changes[name] ?? {}))) {
      if (value === null) delete table[key];
      else table[key] = value;
    }
    return table;
  }

  change(changes) {
    this.#keep([...this.#unsent, changes]);
    this.refresh();
  }

  close() {
    this.#isClosed = true;
  }

  async refresh() {
    if (this.#isSyncing || this.#isClosed) return;
    this.#isSyncing = true;
    clearTimeout(this.#timer);
    try {
      do {
        const [changes] = this.#unsent;
        const response = await this.ask(changes ? "PATCH" : "GET", "status", { body: JSON.stringify(changes) });
        this.status = await response.json();
        if (changes) this.#keep(this.#unsent.slice(1));
      } while (this.#unsent.length);
      this.problem = "";
    } catch (error) {
      this.problem = error.message + (this.#unsent.length ? " Your last steps are kept here until then." : "");
    }
    this.#isSyncing = false;
    this.#timer = setTimeout(() => this.refresh(), this.status.busy ? BUSY_PAUSE : PAUSE);
    const shown = JSON.stringify([this.status, this.problem]);
    if (shown !== this.#shown && !this.#isClosed) this.onChange();
    this.#shown = shown;
  }

  #keep(unsent) {
    this.#unsent = unsent;
    localStorage.setItem(this.#key, JSON.stringify(unsent));
  }
}
