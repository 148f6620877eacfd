// The page. Each action changes `state`, and then `render` draws everything from it.
// A piece is known by its index in `pieces`, and a seam by the pair of its pieces' indices.

// Small pieces are enlarged to this many pixels when one is chosen. More of a sheet stays in view.
const PIXELS_IN_RESULT = 44, PIXELS_ON_SHEET = 28;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const VERDICTS = { together: "join", apart: "do not join", left_out: "is not a piece" };

const $ = (selector) => document.querySelector(selector);
const all = (selector) => document.querySelectorAll(selector);

const guide = JSON.parse($("#guide").textContent);
const { pieces, order, doubts } = guide;
const [whole, ...sheets] = guide.figures.map((figure, id) => ({ ...figure, id }));

const listeners = { onChange: render, onRefusal: () => ($("#forgetful").hidden = false) };
const laid = new LaidPieces(document.title, pieces, listeners);
const corrections = new Corrections(document.title, guide, listeners);
const result = new Picture($("#result"), pieces, choose);
const sheet = new Picture($("#sheet"), pieces, choose);

const state = {
  mode: "overview",  // or "build" or "doubts"
  chosen: [],  // nothing, a piece, or in "doubts" the two of a seam
  steered: result,  // the picture that the arrow keys move in
};

const numbersOf = (indices) => indices.map((index) => pieces[index].number);
const numberIn = (input) => input.value.trim().replace(/^#\s*/, "");
const indexOf = (number) => pieces.findIndex((piece) => piece.number === number);
const nextToLay = () => order.find((index) => !laid.has(index));
const doubtAbout = (pair) => doubts.findIndex((doubt) => doubt.pair.every((index) => pair.includes(index)));
const isAtNextStep = () => state.mode === "build" && state.chosen[0] === nextToLay();

// Actions

function go(mode, chosen) {
  const wasCloseUp = state.mode === "doubts";
  Object.assign(state, { mode, chosen });
  if (chosen.length) sheet.show(sheets[pieces[chosen[0]].sheet]);
  render();
  if (wasCloseUp || !chosen.length) [result, sheet].forEach((picture) => picture.showWhole());
  if (!chosen.length) return;
  sheet.reveal(chosen[0], PIXELS_ON_SHEET);
  if (mode === "doubts") result.showSeam(chosen, doubts[doubtAbout(chosen)]?.ring);
  else result.reveal(chosen[0], PIXELS_IN_RESULT);
}

function choose(index) {
  go(state.mode === "build" ? "build" : "overview", index === undefined ? [] : [index]);
}

function build() {
  const next = nextToLay();
  go("build", next === undefined ? [] : [next]);
}

function stepForward() {
  if (isAtNextStep()) laid.set(state.chosen[0], true);
  build();
}

function stepBack() {
  const step = order.indexOf(nextToLay());
  laid.set(order.at(step < 0 ? -1 : step - 1), false);
  build();
}

function checkDoubts() {
  const open = doubts.find(({ pair }) => !corrections.verdictOn(numbersOf(pair))) ?? doubts[0];
  go("doubts", open?.pair ?? []);
}

function stepThroughDoubts(by) {
  const place = doubtAbout(state.chosen);
  if (place < 0) choose(state.chosen[0]);  // A sure seam, which was reached from this piece.
  else if (doubts[place + by]) go("doubts", doubts[place + by].pair);
}

function correct(numbers, verdict) {
  corrections.set(numbers, corrections.verdictOn(numbers) === verdict ? undefined : verdict);
  render();
}

function find() {
  const number = numberIn($("#find")), index = indexOf(number);
  choose(index < 0 ? undefined : index);
  if (number && index < 0) say(`There is no piece ${number}`, "", []);
}

function addPair(form) {
  const inputs = [form.elements.first, form.elements.second], numbers = inputs.map(numberIn);
  const unknown = numbers.findIndex((number) => indexOf(number) < 0);
  if (unknown >= 0) inputs[unknown].setCustomValidity(`There is no piece ${numbers[unknown]}.`);
  else if (numbers[0] === numbers[1]) inputs[1].setCustomValidity("Name two different pieces.");
  if (!form.reportValidity()) return;
  corrections.set(numbers, "together");
  form.reset();
  render();
}

// Drawing

function html(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function render() {
  for (const tab of all("[data-mode]")) tab.setAttribute("aria-pressed", tab.dataset.mode === state.mode);
  for (const step of all("[data-step]")) step.classList.toggle("laid", laid.has(step.dataset.step));
  if (state.chosen.length === 2) describeSeam(state.chosen);
  else if (state.chosen.length === 1) describePiece(state.chosen[0]);
  else describeWhole();
  renderCloseUps();
  renderButtons();
  renderPictures();
  renderCorrections();
}

function say(subject, position, directions, { about = false } = {}) {
  $("#subject").textContent = subject;
  $("#position").textContent = position;
  $("#directions").replaceChildren(...directions);
  $("#about").hidden = !about;
}

function describeWhole() {
  if (state.mode === "doubts") {
    say("No seam is doubtful", "", ["To correct one, choose a piece, and then the number of a piece that it joins."]);
  } else if (state.mode === "build" && nextToLay() === undefined) {
    say("Finished", "", ["Every piece that has a place is laid."]);
  } else {
    say(laid.count ? "Go on, or choose a piece" : "Start, or choose a piece", "", [], { about: true });
  }
}

function describePiece(index) {
  const piece = pieces[index], step = order.indexOf(index), building = isAtNextStep();
  const source = sheets[piece.sheet].title, isNewSheet = building && pieces[order[step - 1]]?.sheet !== piece.sheet;
  const joined = building ? piece.neighbours.filter((other) => laid.has(other)) : piece.neighbours;
  const words = sheets.length > 1 ? ["It is on ", isNewSheet ? html("mark", {}, source) : source, ". "] : [];
  words.push(piece.turn ?? "No place was found for it.");
  if (joined.length) words.push(" It joins", ...joined.flatMap((other) => [" ", seamButton(index, other)]));
  else if (building) words.push(step ? " It joins nothing that is laid." : " Lay it first.");
  if (piece.doubt) words.push(` Its outline may be wrong: ${piece.doubt}.`);
  say(`Piece ${piece.number}`, step < 0 ? "" : `Step ${step + 1} of ${order.length}`, words);
}

function seamButton(index, other) {
  const isDoubtful = pieces[index].doubtful_neighbours.includes(other);
  const button = html("button", { className: "link", title: "Check this seam" }, pieces[other].number);
  if (isDoubtful) button.append(" (doubtful)");
  button.classList.toggle("doubtful", isDoubtful);
  button.onclick = () => go("doubts", [index, other]);
  return button;
}

function describeSeam(pair) {
  const place = doubtAbout(pair), verdict = corrections.verdictOn(numbersOf(pair));
  const belief = place < 0 ? "The solver is sure of this seam." : `The solver is ${doubts[place].percent}% sure.`;
  const advice = verdict ? `You found that they ${VERDICTS[verdict]}.` : "Try them by hand: is the seam right?";
  const position = place < 0 ? "" : `Doubt ${place + 1} of ${doubts.length}`;
  say(`Pieces ${numbersOf(pair).join(" and ")}`, position, [`${belief} ${advice}`]);
}

function renderCloseUps() {
  const captioned = (figure, index, caption, properties) =>
    html("figure", properties, closeUp(figure, index), html("figcaption", {}, caption));
  const figures = state.chosen.map((index) => {
    const source = sheets[pieces[index].sheet];
    if (state.chosen.length === 1) return captioned(source, index, "As it lies", {});
    const where = sheets.length > 1 ? `, on ${source.title}` : "";
    const onclick = () => {
      showSheet(source);
      sheet.reveal(index, PIXELS_ON_SHEET);
    };
    return captioned(source, index, pieces[index].number + where, { onclick });
  });
  if (state.chosen.length === 1 && pieces[state.chosen[0]].turn) {
    figures.push(captioned(whole, state.chosen[0], "As it goes", { className: "turned" }));
  }
  $("#close-ups").replaceChildren(...figures);
}

function renderButtons() {
  const { mode, chosen } = state, numbers = numbersOf(chosen), next = nextToLay();
  const isBrowsing = chosen.length === 1 && !isAtNextStep();
  $("#for-pieces").hidden = mode === "doubts";
  $("#is-laid").parentElement.hidden = !isBrowsing;
  $("#is-laid").checked = isBrowsing && laid.has(chosen[0]);
  $("#is-left-out").parentElement.hidden = !isBrowsing || !guide.command;
  $("#is-left-out").checked = corrections.verdictOn(numbers) === "left_out";
  $("#start-over").hidden = chosen.length > 0 || !laid.count;
  $("#back").hidden = !isAtNextStep();
  $("#back").disabled = next === order[0];
  $("#next").textContent = isAtNextStep() ? "Next" : laid.count ? "Go on" : "Start";
  $("#next").disabled = next === undefined;

  const place = doubtAbout(chosen);
  $("#for-seams").hidden = chosen.length < 2;
  $("#previous-seam").disabled = place === 0;
  $("#next-seam").disabled = place < 0 || place === doubts.length - 1;
  for (const button of all("[data-verdict]")) {
    button.setAttribute("aria-pressed", button.dataset.verdict === corrections.verdictOn(numbers));
  }
}

/** What is laid is greyed on its sheet, and while building, it is all that stands out in the result. */
function renderPictures() {
  const { mode, chosen } = state;
  const standsOut = (index) => ({ overview: true, build: laid.has(index), doubts: !chosen.length })[mode];
  result.style((index) => ({ laid: laid.has(index), faded: !standsOut(index) && !chosen.includes(index) }));
  sheet.style((index) => ({ laid: laid.has(index), unsure: !!pieces[index].doubt }));
  if (chosen.length < 2) result.mark(chosen);
  sheet.mark(chosen);
  $("#sheet select").selectedIndex = sheets.indexOf(sheet.figure);
  $("#sheet select").disabled = sheets.length < 2;
  $("#progress").textContent = laid.count ? `${laid.count} of ${pieces.length} laid` : "";
}

function showSheet(figure) {
  sheet.show(figure);
  renderPictures();
}

function renderCorrections() {
  const item = ({ numbers, verdict }) => html(
    "li", {}, `${numbers.join(" and ")} ${VERDICTS[verdict]}`,
    html("button", { onclick: () => correct(numbers, verdict) }, "Remove"),
  );
  $("#marks").replaceChildren(...corrections.marks.map(item));
  $("#solve-again b").textContent = corrections.marks.length || "";
  $("#command").value = corrections.command;
  $("#copy").textContent = "Copy";
}

// Events

$("[data-mode=overview]").onclick = () => go("overview", []);
$("[data-mode=build]").onclick = build;
$("[data-mode=doubts]").onclick = checkDoubts;
$("#find").oninput = find;
$("#sheet select").onchange = (event) => showSheet(sheets[event.target.selectedIndex]);
for (const button of all("#unplaced button")) button.onclick = () => choose(Number(button.dataset.piece));

$("#next").onclick = stepForward;
$("#back").onclick = stepBack;
$("#is-laid").onchange = (event) => {
  laid.set(state.chosen[0], event.target.checked);
  render();
};
$("#start-over").onclick = () => {
  if (!confirm("Forget which pieces are laid?")) return;
  laid.clear();
  go("overview", []);
};

$("#previous-seam").onclick = () => stepThroughDoubts(-1);
$("#next-seam").onclick = () => stepThroughDoubts(1);
$("#is-left-out").onchange = () => correct(numbersOf(state.chosen), "left_out");
for (const button of all("[data-verdict]")) {
  button.onclick = () => correct(numbersOf(state.chosen), button.dataset.verdict);
}

$("#solve-again").onclick = () => $("dialog").showModal();
$("#pair").oninput = () => all("#pair input").forEach((input) => input.setCustomValidity(""));
$("#pair").onsubmit = (event) => {
  event.preventDefault();
  addPair(event.target);
};
$("#copy").onclick = async () => {
  $("#command").select();  // So that it can be copied by hand, if the browser refuses.
  await navigator.clipboard.writeText($("#command").value);
  $("#copy").textContent = "Copied";
};

$("#result").onpointerdown = $("#result .view").onfocus = () => (state.steered = result);
$("#sheet").onpointerdown = $("#sheet .view").onfocus = () => (state.steered = sheet);
document.onkeydown = (event) => {
  if ($("dialog").open || event.target.matches("select") || event.altKey || event.metaKey) return;
  const direction = ARROWS[event.key];
  if (!direction && event.key !== "Escape") return;
  event.preventDefault();
  $("#find").value = "";
  if (!direction) choose(undefined);
  else if (state.chosen.length === 2) stepThroughDoubts(direction[0] + direction[1]);
  else choose(state.steered.pieceBeyond(state.chosen[0], direction));
};

result.show(whole);
sheet.show(sheets[0]);
if (laid.count) build();
else render();
