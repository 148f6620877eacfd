// What to do next, given the answer, what is laid and what is marked.

class Plan {
  next;  // The piece to lay, if there is one.
  waiting;  // The pieces that a mark keeps from their places, until there is a new answer.
  steps;  // How many there are in all.
  #pieces; #corrections;

  constructor({ pieces, order }, shapes, laid, corrections) {
    [this.#pieces, this.#corrections] = [pieces, corrections];
    const used = order.filter((index) => !this.verdictOn([index]));
    const claimed = this.disputes.filter(({ verdict }) => verdict === "together").flatMap(({ numbers }) => numbers);
    const against = (index) => pieces[index].neighbours.filter((other) => laid.has(other));
    const waits = (index) => claimed.includes(pieces[index].number)
      || against(index).some((other) => this.verdictOn([index, other]) === "apart");
    const left = used.filter((index) => !laid.has(index)), free = left.filter((index) => !waits(index));
    this.steps = used.length;
    this.waiting = left.filter(waits);

    // The printed order holds while it leads on from what is laid. Otherwise its rules are used.
    const touching = free.filter((index) => against(index).length);
    const surely = touching.filter((index) => against(index).some((other) => !this.isOpen([index, other])));
    const ready = surely.length ? surely : touching, last = laid.order.at(-1) ?? ready[0];
    const distance = (index) => Math.hypot(...sizeOf([...shapes[index].spot, ...shapes[last].spot]));
    const isAway = (index) => pieces[index].sheet !== pieces[last].sheet;
    const byEase = (a, b) => isAway(a) - isAway(b) || against(b).length - against(a).length || distance(a) - distance(b);
    this.next = !ready.length || ready[0] === free[0] ? free[0] : ready.sort(byEase)[0];
  }

  verdictOn(indices) {
    return this.#corrections.verdictOn(indices.map((index) => this.#pieces[index].number));
  }

  /** Whether this seam is doubtful, and the person has not settled it. */
  isOpen([index, other]) {
    const subjects = [[index, other], [index], [other]];
    return this.#pieces[index].doubtful.includes(other) && !subjects.some((each) => this.verdictOn(each));
  }

  /** The marks that the answer does not follow. */
  get disputes() {
    return this.#corrections.marks.filter(({ numbers, verdict }) => {
      const [index, other] = numbers.map((number) => this.#pieces.findIndex((piece) => piece.number === number));
      if (verdict === "left_out") return this.#pieces[index]?.pose;
      return index >= 0 && other in this.#pieces[index].seams !== (verdict === "together");
    });
  }
}
