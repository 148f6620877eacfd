// The two files that a person can take away.

function save(blob, name) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
}

export async function savePicture(puzzle) {
  save(await (await puzzle.ask("GET", "picture")).blob(), `${puzzle.status.record.name}.png`);
}

/** The app's own guide, which goes on from the progress so far and then needs no app. */
export async function saveGuide(puzzle) {
  const page = new DOMParser().parseFromString(await (await puzzle.ask("GET", "guide")).text(), "text/html");
  const data = page.querySelector("#guide"), saved = { at: Date.now() };
  for (const name of ["laid", "marks", "view"]) saved[name] = puzzle.table(name);
  data.textContent = JSON.stringify({ ...JSON.parse(data.textContent), saved }).replaceAll("<", "\\u003c");
  const blob = new Blob([`<!doctype html>\n${page.documentElement.outerHTML}`], { type: "text/html" });
  save(blob, `${puzzle.status.record.name}.html`);
}
