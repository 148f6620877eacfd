// What the person has marked right or wrong, and the command that solves again with it.

const FLAGS = { together: "--together", apart: "--apart", left_out: "--leave-out" };

/** One word for a POSIX shell. */
const quoted = (word) => (/^[\w+,.-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`);
const sameNumbers = (some, others) => some.length === others.length && some.every((each) => others.includes(each));

/** A mark is a verdict, which is a key of FLAGS, on the numbers of one piece or two. */
class Corrections {
  #guide; #stored;

  constructor(name, guide, listeners) {
    const given = Object.entries(guide.corrections).flatMap(
      ([verdict, subjects]) => subjects.map((numbers) => ({ verdict, numbers: [numbers].flat() })),
    );
    this.#guide = guide;
    // An answer that was solved with other corrections starts from its own.
    this.#stored = new Stored(`marks/${name}/${guide.pieces[0].key}/${JSON.stringify(given)}`, given, listeners);
  }

  get marks() {
    return this.#stored.value;
  }

  verdictOn(numbers) {
    return this.marks.find((mark) => sameNumbers(mark.numbers, numbers))?.verdict;
  }

  /** With no verdict, the mark is taken back. */
  set(numbers, verdict) {
    const others = this.marks.filter((mark) => !sameNumbers(mark.numbers, numbers));
    this.#stored.value = verdict ? [...others, { verdict, numbers }] : others;
    this.#stored.save();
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

  /** A seam of a shape that is left out no longer counts. */
  #subjectsOf(verdict) {
    const counts = (numbers) => verdict === "left_out" || !numbers.some((number) => this.verdictOn([number]));
    return this.marks.filter((mark) => mark.verdict === verdict).map((mark) => mark.numbers).filter(counts);
  }
}
