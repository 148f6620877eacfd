// The screens before the guide. The address ends in #PUZZLE, #PUZZLE/photo/N or #PUZZLE/piece.

import "./taps.js";
import { connect, request } from "./connection.js";
import { $, counted, fill, html, onFiles, tell } from "./elements.js";
import { adviceOn, cardOf, isPiece, outlined, pageFrom, piecesOn, remarksOn } from "./photos.js";
import { placesOn } from "./places.js";
import { saveGuide, savePicture } from "./saving.js";

// The server's limit, which is checked here too so that nobody waits for a refusal.
const MOST_MEGABYTES = 64;
const ONE_PIECE = "Lay one piece face up on a plain surface, and photograph it from straight above.";

let key, puzzle;  // The open puzzle's name on the server, and the connection to it.
let pages = [], pagesOf;  // Its photos, and the list of them that these were fetched for.
let uploads = [], sending = Promise.resolve();
let isStopping = false;

const route = () => location.hash.slice(1).split("/");
const openPage = () => pages.find((page) => encodeURIComponent(page.name) === route()[2]);
const totalPieces = () => pages.flatMap((page) => piecesOn(page, puzzle.table("shapes"))).length;

/** An action whose failure is told to the person. */
const telling = (action) => async (...given) => {
  try {
    await action(...given);
  } catch (error) {
    tell(error.message);
  }
};

async function navigate() {
  const [wanted] = route();
  if (wanted !== key) {
    puzzle?.close();
    [key, puzzle, pages, pagesOf] = [wanted, undefined, [], undefined];
    if (key) puzzle = Object.assign(await connect(key), { onChange: telling(follow) });
    $("#box img").removeAttribute("src");
  }
  if (!key) return showHome();
  $("#verdict").textContent = ONE_PIECE;
  fill("#places", []);
  await follow();
}

function show(screen) {
  for (const each of document.querySelectorAll(".screen")) each.hidden = each.id !== screen;
}

async function showHome() {
  const puzzles = Object.entries(await (await request("GET", "puzzles")).json());
  puzzles.sort(([, a], [, b]) => a.record.name.localeCompare(b.record.name));
  fill("#puzzles", puzzles.map(([id, { record, solved }]) => {
    const [photos, laid] = [record.photos, record.laid].map((table) => Object.keys(table).length);
    const stage = laid ? `${counted(laid, "piece")} laid` : solved ? "ready to build" : "not put together yet";
    const words = [html("h3", {}, record.name), html("p", { className: "quiet" }, `${counted(photos, "photo")}, ${stage}`)];
    return html("a", { className: "card", href: `#${id}` }, ...words);
  }));
  $("#go-on").hidden = !puzzles.length;
  show("home");
}

/** Draw the server's status, and fetch the outlines if the photos have changed. */
async function follow() {
  render();
  const photos = Object.keys(puzzle.status.record.photos), wanted = `${key} ${photos}`, asked = key;
  if (wanted !== pagesOf) {
    pagesOf = wanted;
    try {
      const found = photos.length ? await (await puzzle.ask("GET", "pages")).json() : [];
      if (wanted === pagesOf) pages = found.map((each) => pageFrom(each, asked));
    } catch (error) {
      pagesOf = undefined;
      throw error;
    }
    render();
  }
}

function render() {
  if (!puzzle) return;
  for (const link of document.querySelectorAll("#photo .back, #piece .back")) link.href = `#${key}`;
  $("#problem")?.remove();
  if (puzzle.problem) $("#alerts").append(html("p", { id: "problem", className: "alert" }, puzzle.problem));
  if (route()[1] === "piece") show("piece");
  else if (openPage()) renderPhoto(openPage());
  else renderPuzzle();
}

function renderPuzzle() {
  const { record, solved, busy, hasBox } = puzzle.status, choices = puzzle.table("shapes");
  const own = uploads.filter((upload) => upload.key === key);
  $("#puzzle h1").textContent = record.name;
  $("#ready").hidden = !solved || busy;
  $("#total").textContent = pages.length ? `${totalPieces().toLocaleString("en")} on ${counted(pages.length, "photo")}` : "";
  $("#tips").hidden = Object.keys(record.photos).length + own.length > 0;
  fill("#photos", pages.map(
    (page) => cardOf(page, choices, record.photos[page.photo] ?? "", `#${key}/photo/${encodeURIComponent(page.name)}`),
  ));
  const others = own.length > 1 ? ` ${own.length - 1} more to come.` : "";
  const reading = own.slice(0, 1).map(({ file }) => html("p", {}, `Looking for pieces in ${file.name}…${others}`));
  fill("#uploads", reading.map((words) => html("div", { className: "card" }, words)));
  for (const label of ["#take", "#choose"]) $(label).classList.toggle("main", !pages.length);

  $("#box img").hidden = $("#to-piece").hidden = !hasBox;
  if (hasBox && !$("#box img").src) $("#box img").src = `${key}/box?${Date.now()}`;
  $("#box p").textContent = hasBox ? "Press Place a piece, at the top, to see where any one piece goes."
    : "It helps with hard puzzles. It also lets you photograph any one piece, and see where that goes.";
  $("#add-box span").textContent = hasBox ? "Change it" : "Add the box's picture";
  $("#to-piece").href = `#${key}/piece`;
  renderFooter(own.length > 0);
  show("puzzle");
}

function renderFooter(isReading) {
  const { solved, busy, joined, error } = puzzle.status, total = totalPieces();
  isStopping &&= busy;
  $("#working").hidden = !busy;
  $("#resting").hidden = busy;
  $("#doing").textContent = isStopping ? "Stopping…"
    : joined >= total ? "All are joined. Checking them, and drawing your guide…"
    : joined > 1 ? `${joined.toLocaleString("en")} of ${counted(total, "piece")} joined so far…`
    : "Comparing the pieces…";
  $("#working progress").value = 0.05 + (0.85 * joined) / (total || 1);
  $("#solve").textContent = solved ? "Search again" : total > 1 ? `Put ${counted(total, "piece")} together` : "Put the pieces together";
  $("#solve").classList.toggle("main", !solved);
  $("#solve").disabled = total < 2 || isReading;
  $("#to-guide").hidden = !solved;
  $("#to-guide").href = `${key}/guide`;
  $("#failure")?.remove();
  if (error) $("#puzzle footer").prepend(html("p", { id: "failure", className: "poor" }, error));
}

function renderPhoto(page) {
  const choices = puzzle.table("shapes"), advice = adviceOn(page, choices);
  const again = advice.length ? ["To take it again, remove this photo and add a new one."] : [];
  $("#photo h1").textContent = `${page.name}: ${counted(piecesOn(page, choices).length, "piece")}`;
  fill("#large", [outlined(page, choices, { numbered: true })]);
  fill("#advice", [
    ...advice.map((text) => html("p", { className: "alert" }, text)),
    ...[...remarksOn(page, choices), ...again].map((text) => html("p", { className: "quiet" }, text)),
  ]);
  show("photo");
}

/** A file's refusal begins with its name. */
async function send(to, action, file, value) {
  try {
    if (file.size > MOST_MEGABYTES * 2 ** 20) throw new Error(`It is larger than ${MOST_MEGABYTES} MB.`);
    return await (await request("POST", `${to}/${action}`, { value, body: file })).json();
  } catch (error) {
    // The server knows a file only by a name of its own, which means nothing to the person.
    throw new Error(`${file.name} was not used. ${error.message.replace(/^(Photo \d+|\S+) (?=is |has |cannot )/, "It ")}`);
  }
}

/** One at a time, in the order of their names, so that each shows as soon as it is read. */
function addPhotos(files) {
  for (const file of files.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }))) {
    const upload = { key, file };
    uploads.push(upload);
    sending = sending.then(telling(async () => {
      try {
        const status = await send(upload.key, "photo", file, file.name);
        if (upload.key !== key) return;
        puzzle.status = status;
        await follow();
      } finally {
        uploads = uploads.filter((each) => each !== upload);
        render();
      }
    }));
  }
  render();
  $("#uploads").scrollIntoView({ block: "nearest" });
}

/** The button says so while its action runs. */
function whileSaving(selector, save) {
  const button = $(selector), label = button.textContent;
  button.onclick = async () => {
    Object.assign(button, { disabled: true, textContent: "One moment…" });
    await telling(save)(puzzle);
    Object.assign(button, { disabled: false, textContent: label });
  };
}

async function act(method, action, value) {
  puzzle.status = await (await puzzle.ask(method, action, { value })).json();
  puzzle.refresh();
  await follow();
}

$("#start").onsubmit = telling(async (event) => {
  event.preventDefault();
  const value = $("#name").value.trim() || `Puzzle of ${new Date().toLocaleDateString("en-GB", { dateStyle: "long" })}`;
  $("#name").value = "";
  location.hash = await (await request("POST", "puzzles", { value })).json();
});

onFiles("#take", addPhotos);
onFiles("#choose", addPhotos);
ondragover = (event) => event.preventDefault();
ondrop = (event) => {
  event.preventDefault();
  if (!$("#puzzle").hidden) addPhotos([...event.dataTransfer.files]);
};
onbeforeunload = (event) => void (uploads.length && event.preventDefault());

$("#large").onclick = ({ target }) => {
  const shape = openPage().shapes.find((each) => each.key === target.dataset.key);
  if (!shape) return;
  const wanted = !isPiece(shape, puzzle.table("shapes"));
  puzzle.change({ shapes: { [shape.key]: wanted === !shape.objection ? null : wanted } });
  render();
};
$("#remove").onclick = telling(async () => {
  const { name, photo } = openPage();
  if (!confirm(`Remove ${name}?`)) return;
  location.hash = key;
  await act("DELETE", "photo", photo);
});

onFiles("#add-box", telling(async ([file]) => {
  $("#add-box span").textContent = "One moment…";
  await send(key, "box", file).finally(render);
  $("#box img").removeAttribute("src");
  await act("GET", "status");
}));
onFiles("#take-piece", async ([file]) => {
  $("#verdict").textContent = "Looking for its place…";
  fill("#places", []);
  try {
    const box = html("img", { src: $("#box img").src || `${key}/box` });
    const [found] = await Promise.all([send(key, "places", file, parseInt($("#count").value) || ""), box.decode()]);
    const { words, pictures } = placesOn(box, found);
    $("#verdict").textContent = words;
    fill("#places", pictures);
  } catch (error) {
    $("#verdict").textContent = error.message;
  }
});

$("#solve").onclick = telling(() => act("POST", "solve"));
$("#stop").onclick = telling(() => ((isStopping = true), act("POST", "stop")));
whileSaving("#save-picture", savePicture);
whileSaving("#save-guide", saveGuide);

onhashchange = telling(navigate);
onhashchange();
