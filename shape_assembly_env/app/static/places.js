// Where one piece goes on the box's picture.

import { boxOf, pathOf, ringOf, svg } from "./elements.js";

const SURE = 0.9, LEAST_SHOWN = 0.1;
const TURN_STEP = 5;
// The close view is this many pieces wide.
const CLOSE_VIEW = 6;

/** `found` has the places of each piece in the photo, and `box` is the box's image, loaded. */
export function placesOn(box, found) {
  const [best, ...others] = found.length === 1 ? found[0] : [];
  if (!best) {
    const words = found.length > 1 ? "The photo has several pieces. Take one by itself." : "No place was found for it.";
    return { words, pictures: [] };
  }
  const { naturalWidth: width, naturalHeight: height } = box;
  const [x, y, angle, confidence] = best;
  const shown = [best, ...others.filter((place) => place[3] >= LEAST_SHOWN)];
  const rings = shown.map((place) => ringOf(place.at(-1)).map(([u, v]) => [u * width, v * height]));
  const paths = rings.map(pathOf), span = Math.min(CLOSE_VIEW * boxOf(rings[0]).size, width);
  const picture = (viewBox) => svg(
    "svg", { viewBox: viewBox.join(" ") },
    svg("image", { href: box.src, width, height }),
    svg("path", { class: "veil", d: `M0 0H${width}V${height}H0Z${paths.join("")}` }),
    ...["casing", "place"].flatMap((name) => paths.map((d) => svg("path", { class: name, d }))),
  );
  const clamp = (value, most) => Math.max(0, Math.min(value, most));
  const close = [clamp(x * width - span / 2, width - span), clamp(y * height - span / 5, height - span / 2.5), span, span / 2.5];
  const degrees = ((Math.round(angle / TURN_STEP) * TURN_STEP) % 360 + 360) % 360;
  const turn = degrees < 180 ? `${degrees}° anticlockwise` : `${360 - degrees}° clockwise`;
  const belief = confidence >= SURE ? "It goes at the yellow outline."
    : shown.length > 1 ? "It may go at any of the yellow outlines. Try the one in the close view first."
    : "It may go at the yellow outline, but that is a guess.";
  return {
    words: `${belief} ${degrees ? `Turn it ${turn} from how it lies in your photo.` : "It needs no turning."}`,
    pictures: [picture([0, 0, width, height]), picture(close)],
  };
}
