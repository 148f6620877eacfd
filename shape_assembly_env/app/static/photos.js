// What was found on each photo: its outlines, its count, and whether to take it again.

import { boxOf, counted, html, pathOf, ringOf, svg } from "./elements.js";

// In the photo's pixels: smaller pieces are too coarse to match well.
const LEAST_PIECE = 80;
// Up to this share of a photo's pieces may be a little unclear, since they nearly always find their places.
const MOST_UNCLEAR = 0.1;
const SLIGHT = ["faint edge", "in shadow", "in glare", "unclear edge", "touches the edge"];
// By the doubt about a piece, or the reason why a shape is left out.
const ADVICE = {
  "faint edge": "hard to tell from the surface. Use a surface of another colour.",
  "in shadow": "partly in shadow. Move whatever casts it.",
  "in glare": "partly hidden by glare. Turn off the flash, or move away from the lamp.",
  "unclear edge": "blurred. Hold the phone still and closer, over a plain surface.",
  "touches another": "touching. Move the pieces apart.",
  "touches the edge": "right at the edge of the photo. Leave a margin all round.",
  "unusually large": "too large to be one piece. Move any pieces apart that touch.",
  "unusually small": "very small. Leave out anything that is a crumb.",
  "crosses the edge": "cut off by the edge of the photo. Keep every piece wholly in it.",
};
const DUPLICATE = "photographed before";

/** From the server's verdicts. A page is a photo, or one page of a scanned file. */
export function pageFrom([name, [file, , , [width, height]], verdicts], puzzle) {
  const shapes = verdicts.map(([index, label, outline, objection, { doubt, built }]) => {
    const ring = ringOf(outline).map(([x, y]) => [x, height - y]);
    return { key: `${name}/${index}`, label, objection, doubt, built, path: pathOf(ring), ...boxOf(ring) };
  });
  const image = `${puzzle}/page?${new URLSearchParams({ value: name })}`;
  return { name, photo: parseInt(file), width, height, image, shapes };
}

/** `choices` are the person's own, on whether a shape is a piece. */
export const isPiece = (shape, choices) => choices[shape.key] ?? !shape.objection;
export const piecesOn = (page, choices) => page.shapes.filter((shape) => isPiece(shape, choices));

/** What is wrong with each shape that the person has not judged. */
const troublesOn = (page, choices) =>
  page.shapes.filter((shape) => !(shape.key in choices)).map((shape) => shape.objection ?? shape.doubt);

/** How many pieces are a little unclear, if they are too few to call for a new photo. */
function excused(page, choices) {
  const count = troublesOn(page, choices).filter((each) => SLIGHT.includes(each)).length;
  return count <= MOST_UNCLEAR * piecesOn(page, choices).length ? count : 0;
}

/** Sentences on what a new photo could mend. */
export function adviceOn(page, choices) {
  const pieces = piecesOn(page, choices);
  if (!pieces.length && !page.shapes.some((shape) => shape.objection === DUPLICATE)) {
    return ["No loose pieces were found. Lay them apart, on a plain surface of another colour."];
  }
  const ignored = excused(page, choices) ? SLIGHT : [];
  const troubles = troublesOn(page, choices).filter((each) => !ignored.includes(each));
  const advice = Object.entries(ADVICE).flatMap(([trouble, text]) => {
    const count = troubles.filter((each) => each === trouble).length;
    return count ? `${counted(count, "piece")} ${count > 1 ? "are" : "is"} ${text}` : [];
  });
  const sizes = pieces.map((shape) => shape.size).sort((a, b) => a - b);
  if (sizes[sizes.length >> 1] < LEAST_PIECE) advice.push("The pieces are small in this photo. Take fewer at once, from closer.");
  return advice;
}

/** Sentences on what needs no mending. */
export function remarksOn(page, choices) {
  const repeated = page.shapes.filter((shape) => shape.objection === DUPLICATE && !isPiece(shape, choices)).length;
  const unclear = excused(page, choices);
  return [
    unclear && `${counted(unclear, "piece")} ${unclear > 1 ? "are" : "is"} a little unclear, which seldom matters.`,
    repeated && `${counted(repeated, "piece")} from an earlier photo ${repeated > 1 ? "are" : "is"} counted only there.`,
    piecesOn(page, choices).some((shape) => shape.built) && "The part that you have built counts as one piece.",
  ].filter(Boolean);
}

export function outlined(page, choices, { numbered = false } = {}) {
  const { width, height, shapes } = page;
  const kindOf = (shape) => (!isPiece(shape, choices) ? "aside" : shape.doubt ? "doubtful" : "piece");
  const bySize = [...shapes].sort((a, b) => b.size - a.size);  // So that a tap reaches the small ones.
  const outlines = bySize.map((shape) => svg("path", { d: shape.path, class: kindOf(shape), "data-key": shape.key }));
  const numbers = (numbered ? piecesOn(page, choices) : []).map(
    ({ x, y, size, label }) => svg("text", { x, y, "font-size": Math.min(size / 3.5, width / 20) }, String(label)),
  );
  const casing = svg("path", { d: shapes.map((shape) => shape.path).join(""), class: "casing" });
  const image = svg("image", { href: page.image, width, height, preserveAspectRatio: "none" });
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": page.name }, image, casing, ...outlines, ...numbers);
}

export function cardOf(page, choices, sentAs, href) {
  const advice = adviceOn(page, choices);
  const verdict = advice.length
    ? html("p", { className: "poor" }, `Better take it again. ${advice[0]}`)
    : html("p", { className: "good" }, "This photo is good.");
  const words = [
    html("h3", {}, counted(piecesOn(page, choices).length, "piece")),
    verdict,
    ...[...remarksOn(page, choices), `${page.name}: ${sentAs}`].map((text) => html("p", { className: "quiet" }, text)),
  ];
  return html("a", { className: "card", href }, outlined(page, choices), html("div", {}, ...words));
}
