// What the person has marked right or wrong, and the command that solves again with it.

const FLAGS = { together: "--together", apart: "--apart", left_out: "--leave-out" };
// Stored in place of a mark that the answer was solved with, until an answer comes without it.
const REMOVED = "removed";

const byNumber = new Intl.Collator("en", { numeric: true }).compare;
/** One word for a POSIX shell. */
const quoted = (word) => (/^[\w+,.-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`);

/**
 * A mark is a verdict, which is a key of FLAGS, on the numbers of one piece or two. The stored
 * ones lie over the given ones, which the answer was solved with. `refresh` reads the store.
 */
class Corrections {
  #guide; #store; #given; #marks; #ids; #numbers;

  constructor(guide, store) {
    [this.#guide, this.#store] = [guide, store];
    const given = Object.entries(guide.corrections ?? {}).flatMap(
      ([verdict, subjects]) => subjects.map((numbers) => ({ verdict, numbers: [numbers].flat() })),
    );
    // A shape that was left out of the answer is known only by its number.
    const absent = (guide.corrections?.left_out ?? []).map((number) => ({ id: number, number }));
    this.#ids = new Map([...absent, ...guide.pieces].map(({ number, id }) => [number, id]));
    this.#numbers = new Map([...this.#ids].map(([number, id]) => [id, number]));
    this.#given = this.#tableOf(given);
    if (guide.corrections) this.#settle(given, absent);
    this.refresh();
  }

  refresh() {
    const entries = Object.entries({ ...this.#given, ...this.#store.table("marks") });
    const marks = entries.map(
      ([key, verdict]) => [key, { verdict, numbers: this.#numbersIn(key), isGiven: this.#given[key] === verdict }],
    );
    this.#marks = new Map(marks.filter(([, { verdict, numbers }]) => verdict in FLAGS && numbers.every(Boolean)));
  }

  get marks() {
    return [...this.#marks.values()];
  }

  #numbersIn(key) {
    const numbers = key.split("+").map((id) => this.#numbers.get(id));
    return numbers.sort(byNumber);
  }

  verdictOn(numbers) {
    return this.#marks.size ? this.#marks.get(this.#keyOf(numbers))?.verdict : undefined;
  }

  /** With no verdict, the mark is taken back. It returns the marks that this one contradicts. */
  set(numbers, verdict) {
    const key = this.#keyOf(numbers);
    const contradicts = (mark) => {
      if (this.#keyOf(mark.numbers) === key) return mark.verdict !== verdict;
      return [verdict, mark.verdict].includes("left_out") && mark.numbers.some((each) => numbers.includes(each));
    };
    const replaced = verdict ? this.marks.filter(contradicts) : [], marks = {};
    for (const each of [...replaced.map((mark) => this.#keyOf(mark.numbers)), key]) {
      marks[each] = each in this.#given ? REMOVED : null;
    }
    this.#store.change({ marks: verdict ? { ...marks, [key]: verdict } : marks });
    this.refresh();
    return replaced;
  }

  get command() {
    if (!this.#guide.command) return this.#pythonCall;
    const flags = Object.entries(FLAGS).flatMap(([verdict, flag]) => {
      const value = this.#subjectsOf(verdict).map((numbers) => numbers.join("+")).join(",");
      return value ? [flag, quoted(value)] : [];
    });
    return [this.#guide.command, ...flags].join(" ");
  }

  get #pythonCall() {
    const indexOf = (number) => this.#guide.pieces.findIndex((piece) => piece.number === number);
    const pairs = (verdict) => this.#subjectsOf(verdict).map((pair) => `(${pair.map(indexOf).join(", ")})`);
    return `solve(puzzle, together=[${pairs("together").join(", ")}], apart=[${pairs("apart").join(", ")}])`;
  }

  #subjectsOf(verdict) {
    return this.marks.filter((mark) => mark.verdict === verdict).map((mark) => mark.numbers);
  }

  #keyOf(numbers) {
    return numbers.map((number) => this.#ids.get(number)).sort().join("+");
  }

  #tableOf(marks) {
    return Object.fromEntries(marks.map(({ numbers, verdict }) => [this.#keyOf(numbers), verdict]));
  }

  /** Forget the removals that this answer has followed, and take over the marks of older guides. */
  #settle(given, absent) {
    const stored = this.#store.table("marks"), marks = {};
    for (const [key, verdict] of Object.entries(stored)) {
      const isLeftOutNow = verdict === "left_out" && absent.some(({ number }) => key.startsWith(`${number}:`));
      if (isLeftOutNow || (verdict === REMOVED && !(key in this.#given))) marks[key] = null;
    }
    const isFirstVisit = !this.#store.read(`marks/${document.title}`);
    const older = this.#store.read(`marks/${document.title}/${this.#guide.pieces[0].key}/${JSON.stringify(given)}`);
    if (isFirstVisit && older) {
      for (const key in this.#given) marks[key] = REMOVED;
      // Those kept the marks on the seams of a shape that was left out, which `solve` refuses.
      const leftOut = older.filter(({ verdict }) => verdict === "left_out").flatMap(({ numbers }) => numbers);
      const counts = ({ verdict, numbers }) => verdict === "left_out" || !numbers.some((each) => leftOut.includes(each));
      Object.assign(marks, this.#tableOf(older.filter(counts)));
    }
    if (Object.keys(marks).length) this.#store.change({ marks });
  }
}
