// The page. Each action changes `state` or the store, and then `render` draws everything anew.
// A piece is known by its index in `pieces`, and a seam by the pair of its pieces' indices.

// Small pieces are enlarged to this many pixels when one is chosen. More of a sheet stays in view.
const PIXELS_IN_RESULT = 40, PIXELS_ON_SHEET = 26;
// In degrees: nobody turns a piece more finely by hand.
const TURN_STEP = 5;
const MOST_NAMED = 8;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const VERDICTS = { together: "fit together", apart: "do not fit", left_out: "is not a piece" };

const $ = (selector) => document.querySelector(selector);
const all = (selector) => document.querySelectorAll(selector);

const guide = JSON.parse($("#guide").textContent);
const { pieces, order } = guide;
const [upright, ...sheets] = JSON.parse($("#figures").textContent).map(figureFrom);
const wholes = [0, 1, 2, 3].map((quarters) => turned(upright, quarters));
const redLines = [...$("#remarks-0").children];  // One for each of DOUBTS.
for (const piece of pieces) {
  piece.neighbours = Object.keys(piece.seams).map(Number);
  piece.doubtful = [];
  // In the app, removing a photo renumbers the later ones, so there a piece goes by its shape.
  piece.id = guide.app ? piece.key.split(":").pop() : piece.key;
}
for (const [first, second] of DOUBTS) {
  pieces[first].doubtful.push(second);
  pieces[second].doubtful.push(first);
}

// A guide that was saved from the app starts from the progress that was saved with it.
const app = guide.app && !guide.saved ? await (await import("../connection.js")).connect(".") : null;
const store = app ?? new BrowserStore(document.title + (guide.saved?.at ?? ""), guide.saved ?? {}, follow);
const laid = new LaidPieces(pieces, store);
const corrections = new Corrections(guide, store);
const wayUp = new WayUp(pieces, store);
const result = new Picture($("#result"), pieces, choose);
const sheet = new Picture($("#sheet"), pieces, choose);

const state = {
  mode: "overview",  // or "build" or "doubts"
  chosen: [],  // nothing, a piece, or in "doubts" the two of a seam
  seams: DOUBTS,  // those that are being checked,
  origin: null,  // and the mode and the piece that led to them, unless they are the doubts
  steered: result,  // the picture that the arrow keys move in
  replaced: [],  // the marks that the last one contradicted
  hasWithdrawn: false,  // whether the app may be moving pieces back after a removed mark
};
let plan;

const numbersOf = (indices) => indices.map((index) => pieces[index].number);
const numberIn = (input) => input.value.trim().replace(/^#\s*/, "");
const indexOf = (number) => pieces.findIndex((piece) => piece.number === number);
const placeIn = (seams, pair) => seams.findIndex((seam) => seam.every((index) => pair.includes(index)));
const isAtNextStep = () => state.mode === "build" && state.chosen[0] === plan.next;
const laidAround = (index) => pieces[index].neighbours.filter((other) => laid.has(other));
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const inWords = ({ numbers, verdict }) => `${numbers.join(" and ")} ${VERDICTS[verdict]}`;

function named(indices) {
  const more = indices.length > MOST_NAMED ? [`${indices.length - MOST_NAMED} more`] : [];
  const list = new Intl.ListFormat("en-GB").format([...numbersOf(indices.slice(0, MOST_NAMED)), ...more]);
  return `${indices.length > 1 ? "pieces" : "piece"} ${list}`;
}

// Actions

function replan() {
  laid.refresh();
  corrections.refresh();
  plan = new Plan(guide, upright.shapes, laid, corrections);
}

function go(mode, chosen, { keepsZoom = false } = {}) {
  Object.assign(state, { mode, chosen });
  if (document.activeElement !== $("#find")) $("#find").value = "";
  result.show(wholes[wayUp.quarters]);
  if (chosen.length) sheet.show(sheets[pieces[chosen[0]].sheet]);
  render();
  if (!chosen.length) return [result, sheet].forEach((picture) => picture.showWhole());
  sheet.reveal(chosen[0], PIXELS_ON_SHEET, keepsZoom);
  if (mode === "doubts") result.showSeam(chosen, redLines[placeIn(DOUBTS, chosen)]?.firstChild.getAttribute("d"));
  else result.reveal(chosen[0], PIXELS_IN_RESULT, keepsZoom);
}

function choose(index) {
  const keepsZoom = state.mode !== "doubts";
  go(state.mode === "build" ? "build" : "overview", index === undefined ? [] : [index], { keepsZoom });
}

function build() {
  replan();
  go("build", plan.next === undefined ? [] : [plan.next]);
}

/** After a change by the app, or by another tab or device. */
function follow() {
  if (app && app.status.record.revision > guide.app.revision) {
    sessionStorage.setItem("mode", state.origin?.mode ?? state.mode);
    app.close();
    return location.reload();
  }
  state.hasWithdrawn &&= app?.isWorking;
  const wasAtNextStep = isAtNextStep();
  replan();
  if (wasAtNextStep && !isAtNextStep()) build();
  else if (result.figure !== wholes[wayUp.quarters]) go(state.mode, state.chosen);
  else render();
}

function rememberWayUp(quarters) {
  wayUp.remember((laid.order.length ? laid.order : order).map((index) => pieces[index]), quarters);
}

function lay(index) {
  laid.lay(index);
  if (laid.order.length <= ANCHORS) rememberWayUp();
}

function stepForward() {
  if (isAtNextStep()) lay(state.chosen[0]);
  build();
}

function stepBack() {
  const last = laid.order.at(-1);
  laid.takeUp([last]);
  replan();
  plan.next = last;  // Even if it was laid out of turn.
  go("build", [last]);
}

function checkDoubts() {
  Object.assign(state, { seams: DOUBTS, origin: null });
  go("doubts", DOUBTS.find((pair) => plan.isOpen(pair)) ?? []);
}

function checkSeamsOf(index, others) {
  Object.assign(state, { seams: others.map((other) => [index, other]), origin: { mode: state.mode, index } });
  go("doubts", state.seams[0]);
}

function leaveSeams() {
  const { origin } = state;
  state.origin = null;
  if (!origin) checkDoubts();
  else if (origin.mode === "build") build();
  else go("overview", [origin.index]);
}

function stepThroughSeams(by) {
  const next = state.seams[placeIn(state.seams, state.chosen) + by];
  if (next) go("doubts", next);
  else if (state.origin) leaveSeams();
}

function mark(numbers, verdict) {
  rememberWayUp();
  state.replaced = corrections.set(numbers, verdict);
  state.hasWithdrawn = !verdict;
  replan();
  render();
}

/** Pressing the same answer again takes it back. Otherwise the next open seam follows. */
function judgeSeam(verdict) {
  const isRepeated = plan.verdictOn(state.chosen) === verdict;
  mark(numbersOf(state.chosen), isRepeated ? undefined : verdict);
  if (isRepeated) return;
  const later = state.seams.slice(placeIn(state.seams, state.chosen) + 1);
  const next = state.origin ? verdict === "together" && later[0] : later.find((pair) => plan.isOpen(pair));
  if (next) go("doubts", next);
  else leaveSeams();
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
  mark(numbers, "together");
  form.reset();
  if (app) $("dialog").close();  // So that what comes of it is in view.
}

// Drawing

function html(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Only if they differ, since a button that is replaced under a finger loses the tap. */
function fill(selector, children) {
  const parent = $(selector), fresh = html("div", {}, ...children);
  if (fresh.innerHTML !== parent.innerHTML) parent.replaceChildren(...fresh.childNodes);
}

function render() {
  const tab = state.origin && state.mode === "doubts" ? state.origin.mode : state.mode;
  for (const button of all("[data-mode]")) button.setAttribute("aria-pressed", button.dataset.mode === tab);
  if (state.chosen.length === 2) describeSeam(state.chosen);
  else if (state.chosen.length === 1) describePiece(state.chosen[0]);
  else describeWhole();
  renderAlerts();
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
  const open = DOUBTS.filter((pair) => plan.isOpen(pair)).length;
  if (state.mode === "doubts") {
    const subject = DOUBTS.length ? "You have checked every doubt" : "There are no doubts";
    say(subject, "", ["If a piece does not fit when you come to it, say so in Build."]);
  } else if (state.mode === "build" && plan.waiting.length) {
    say("Nearly finished", "", [`By your marks, this answer has no right place for ${named(plan.waiting)}.`]);
  } else if (state.mode === "build" && plan.next === undefined) {
    say("Finished", "", ["Every piece that has a place is laid."]);
  } else {
    const doubts = open ? ` Red lines show ${counted(open, "join")} that may be wrong.` : "";
    const advice = `Press ${laid.count ? "Go on" : "Start"}, or tap any piece.${doubts}`;
    say(counted(pieces.length, "piece"), laid.count ? `${laid.count} laid` : "", [advice], { about: true });
  }
}

function turning({ angle, flip }) {
  const degrees = ((Math.round((angle + 90 * wayUp.quarters) / TURN_STEP) * TURN_STEP) % 360 + 360) % 360;
  const turn = degrees < 180 ? `${degrees}° anticlockwise` : `${360 - degrees}° clockwise`;
  if (flip) return `Flip it over, left to right${degrees ? `, then turn it ${turn}` : ""}.`;
  return degrees ? `Turn it ${turn}.` : "It needs no turning.";
}

function describePiece(index) {
  const piece = pieces[index], building = isAtNextStep();
  const source = sheets[piece.sheet].title, isNewSheet = building && pieces[laid.order.at(-1)]?.sheet !== piece.sheet;
  const joined = building ? laidAround(index) : piece.neighbours;
  const words = sheets.length > 1 ? ["It is on ", isNewSheet ? html("mark", {}, source) : source, ". "] : [];
  if (piece.built) words.push("You have built this part already.");
  else words.push(piece.pose ? turning(piece.pose) : "No place was found for it.");
  if (joined.length) words.push(" It joins", ...joined.flatMap((other) => [" ", seamButton(index, other)]));
  else if (building) words.push(laid.count ? " It begins a new part, so lay it by itself." : " Lay it first.");
  if (piece.doubt) words.push(` Its outline may be wrong: ${piece.doubt}.`);
  const position = building ? `Step ${laid.count + 1} of ${plan.steps}` : laid.has(index) ? "Laid" : "";
  say(`Piece ${piece.number}`, position, words);
}

function seamButton(index, other) {
  const button = html("button", { className: "link", title: "Check this join" }, pieces[other].number);
  if (pieces[other].built) button.textContent = "your built part";
  if (plan.isOpen([index, other])) button.append(" (not sure)");
  button.classList.toggle("doubtful", plan.isOpen([index, other]));
  button.onclick = () => checkSeamsOf(index, [other]);
  return button;
}

function describeSeam(pair) {
  const verdict = plan.verdictOn(pair), { seams, origin } = state;
  const advice = verdict ? `You found that they ${VERDICTS[verdict]}.` : "Try them by hand, as in the picture below.";
  const position = `${origin ? "Join" : "Doubt"} ${placeIn(seams, pair) + 1} of ${seams.length}`;
  say(`Do ${numbersOf(pair).join(" and ")} fit?`, seams.length > 1 ? position : "", [advice]);
}

function renderAlerts() {
  const alerts = [], { misplaced } = laid;
  const add = (id, text, label, action) => {
    const onclick = () => (action(), follow());
    alerts.push(html("p", { id, className: "alert" }, text, ...(label ? [html("button", { onclick }, label)] : [])));
  };
  if (store.problem) add("problem", store.problem);
  if (state.replaced.length) add("contradicted", onReplaced(), "OK", () => (state.replaced = []));
  for (const [key, cause] of Object.entries(app?.table("refusals") ?? {})) {
    add("refused", `Your mark was not kept, and nothing has moved. Pieces ${cause}`, "OK", () => app.change({ refusals: { [key]: null } }));
  }
  if (misplaced.length) {
    const text = `Take up ${named(misplaced)}. This answer does not put ${misplaced.length > 1 ? "them" : "it"} there.`;
    add("misplaced", text, "Done", () => laid.takeUp(laid.misplaced));
  }
  if (!app) {
    const { disputes } = plan;
    if (disputes.some(({ isGiven }) => !isGiven)) {
      add("disputed", `Your marks need a new answer${guide.saved ? ", which only the app can find" : ": see Solve again"}.`);
    } else if (disputes.length) {
      add("unfollowed", `The solver could not follow: ${disputes.map(inWords).join("; ")}. Remove a wrong mark in Solve again.`);
    }
  } else if (!app.status.solved) {
    add("stale", "The photos have changed.", "See them", () => $("#to-photos").click());
  } else if (app.status.error) {
    add("failed", app.status.error);
  } else if (!app.problem && (plan.disputes.length || state.hasWithdrawn)) {
    if (app.isWorking) add("working", "Finding new places…", "Stop", () => app.ask("POST", "stop"));
    else add("stopped", "Your marks need a new answer.", "Find one", () => app.change({ marks: app.table("marks") }));
  }
  fill("#alerts", alerts);
}

function onReplaced() {
  return `This replaces what you said before: ${state.replaced.map(inWords).join("; ")}.`;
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
  if (state.chosen.length === 1 && pieces[state.chosen[0]].pose) {
    figures.push(captioned(result.figure, state.chosen[0], "As it goes", { className: "turned" }));
  }
  $("#close-ups").replaceChildren(...figures);
}

function renderButtons() {
  const { mode, chosen, seams, origin } = state, isStep = chosen.length === 1 && isAtNextStep();
  const isBrowsing = chosen.length === 1 && !isStep;
  $("#for-pieces").hidden = chosen.length === 2;
  $("#is-laid").parentElement.hidden = !isBrowsing || !pieces[chosen[0]].pose || pieces[chosen[0]].built;
  $("#is-laid").checked = isBrowsing && laid.has(chosen[0]);
  $("#is-left-out").parentElement.hidden = !isBrowsing || !(guide.command || guide.app);
  $("#is-left-out").checked = isBrowsing && plan.verdictOn(chosen) === "left_out";
  $("#start-over").hidden = chosen.length > 0 || !laid.order.length || mode !== "overview";
  $("#back").hidden = !isAtNextStep();
  $("#back").disabled = !laid.order.length;
  $("#no-fit").hidden = !isStep;
  $("#no-fit").disabled = !isStep || !laidAround(chosen[0]).length;
  $("#next").textContent = isStep ? "Next" : laid.count ? "Go on" : "Start";
  $("#next").disabled = plan.next === undefined;

  const place = placeIn(seams, chosen);
  $("#for-seams").hidden = chosen.length < 2;
  $("#previous-seam").disabled = !origin && place === 0;
  $("#next-seam").disabled = !origin && place === seams.length - 1;
  for (const button of all("[data-verdict]")) {
    button.setAttribute("aria-pressed", chosen.length === 2 && button.dataset.verdict === plan.verdictOn(chosen));
  }
}

/** What is laid is greyed on its sheet, and while building, it is all that stands out in the result. */
function renderPictures() {
  const { mode, chosen } = state;
  const standsOut = (index) => ({ overview: true, build: laid.has(index), doubts: !chosen.length })[mode];
  result.style((index) => ({
    laid: laid.has(index),
    faded: !standsOut(index) && !chosen.includes(index),
    unsure: laid.misplaced.includes(index),
  }));
  sheet.style((index) => ({ laid: laid.has(index), unsure: !!pieces[index].doubt }));
  if (chosen.length < 2) result.mark(chosen);
  sheet.mark(chosen);
  const open = DOUBTS.map((pair) => plan.isOpen(pair));
  redLines.forEach((line, place) => line.setAttribute("display", open[place] ? "inline" : "none"));
  $("[data-mode=doubts] b").textContent = open.filter(Boolean).length || "";
  $("#sheet select").selectedIndex = sheets.indexOf(sheet.figure);
  $("#sheet select").disabled = sheets.length < 2;
  $("#progress").textContent = laid.count ? `${laid.count} of ${pieces.length} laid` : "";
}

function showSheet(figure) {
  sheet.show(figure);
  renderPictures();
}

function renderCorrections() {
  const item = (each) => html("li", {}, inWords(each), html("button", { onclick: () => mark(each.numbers) }, "Remove"));
  fill("#marks", corrections.marks.map(item));
  $("#solve-again b").textContent = corrections.marks.length || "";
  Object.assign($("#replaced"), { hidden: !state.replaced.length, textContent: onReplaced() });
  if (guide.app) return;
  $("#command").value = corrections.command;
  $("#copy").textContent = "Copy";
}

// Events

$("[data-mode=overview]").onclick = () => go("overview", []);
$("[data-mode=build]").onclick = build;
$("[data-mode=doubts]").onclick = checkDoubts;
$("#sheet select").onchange = (event) => showSheet(sheets[event.target.selectedIndex]);
for (const button of all("#unplaced button")) button.onclick = () => choose(Number(button.dataset.piece));

if (pieces.every(({ number }) => /^\d+$/.test(number))) {
  for (const input of all("#find, #pair input")) input.inputMode = "numeric";
}
$("#find").oninput = find;
$("#find").onblur = () => ($("#find").value = "");
$("#find").onkeydown = (event) => {
  if (event.key === "Enter") $("#result .view").focus();  // Which puts a phone's keypad away.
};
$("#turn").onclick = () => {
  rememberWayUp(wayUp.quarters + 3);
  go(state.mode, state.chosen);
};

$("#next").onclick = stepForward;
$("#back").onclick = stepBack;
$("#no-fit").onclick = () => {
  const [index] = state.chosen, { seams } = pieces[index];
  checkSeamsOf(index, laidAround(index).sort((a, b) => seams[a] - seams[b]));
};
$("#is-laid").onchange = (event) => {
  if (event.target.checked) lay(state.chosen[0]);
  else laid.takeUp(state.chosen);
  replan();
  render();
};
$("#start-over").onclick = () => {
  if (!confirm("Forget which pieces are laid?")) return;
  laid.takeUp([...pieces.keys()]);
  follow();
};

$("#previous-seam").onclick = () => stepThroughSeams(-1);
$("#next-seam").onclick = () => stepThroughSeams(1);
$("#is-left-out").onchange = (event) => mark(numbersOf(state.chosen), event.target.checked ? "left_out" : undefined);
for (const button of all("[data-verdict]")) button.onclick = () => judgeSeam(button.dataset.verdict);

$("#solve-again").onclick = () => $("dialog").showModal();
$("#pair").oninput = () => all("#pair input").forEach((input) => input.setCustomValidity(""));
$("#pair").onsubmit = (event) => {
  event.preventDefault();
  addPair(event.target);
};
$("#copy")?.addEventListener("click", async () => {
  $("#command").select();  // So that it can be copied by hand, if the browser refuses.
  await navigator.clipboard.writeText($("#command").value);
  $("#copy").textContent = "Copied";
});

$("#result").onpointerdown = $("#result .view").onfocus = () => (state.steered = result);
$("#sheet").onpointerdown = $("#sheet .view").onfocus = () => (state.steered = sheet);
document.onkeydown = (event) => {
  if ($("dialog").open || event.target.matches("select, #find") || event.altKey || event.metaKey) return;
  const direction = ARROWS[event.key];
  if (!direction && event.key !== "Escape") return;
  event.preventDefault();
  if (!direction) choose(undefined);
  else if (state.chosen.length === 2) stepThroughSeams(direction[0] + direction[1]);
  else choose(state.steered.pieceBeyond(state.chosen[0], direction));
};
// An alert takes room from the pictures, which could leave their numbers too small to show.
new ResizeObserver(() => state.chosen.length && go(state.mode, state.chosen, { keepsZoom: true })).observe($("#alerts"));
onbeforeprint = () => all("[data-step]").forEach((step) => step.classList.toggle("laid", laid.has(Number(step.dataset.step))));

sheet.show(sheets[0]);
result.show(wholes[wayUp.quarters]);
replan();
const modeBefore = app && sessionStorage.getItem("mode");
if (modeBefore === "doubts") checkDoubts();
else if (laid.order.length || laid.misplaced.length || modeBefore === "build") build();
else go("overview", []);
if (app) {
  sessionStorage.removeItem("mode");
  if ((store.table("view").quarters ?? 0) !== wayUp.quarters) rememberWayUp();
  $("#to-photos").href = `../#${location.pathname.split("/").at(-2)}`;
  app.onChange = follow;
  follow();
} else {
  $("#to-photos")?.remove();
}
