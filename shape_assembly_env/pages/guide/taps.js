// A double tap acts once, even if the first tap has brought another button under the finger.

// In milliseconds, and in pixels.
const DOUBLE_TAP = 400, SAME_PLACE = 30;
let lastTap;

addEventListener("click", (event) => {
  // The keyboard's clicks have no count, and a label passes its click on to its box.
  if (!event.detail || !event.target.closest("button:not(.repeats), a")) return;
  const isNear = lastTap && Math.hypot(event.x - lastTap.x, event.y - lastTap.y) < SAME_PLACE;
  if (isNear && event.timeStamp - lastTap.timeStamp < DOUBLE_TAP) {
    event.preventDefault();
    event.stopPropagation();
  } else {
    lastTap = event;
  }
}, { capture: true });
