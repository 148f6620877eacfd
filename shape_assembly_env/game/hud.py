"""The game's header, footer, final scores and help, and the means to write and paint them."""

from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import lru_cache

import numpy as np
import pygame
import shapely
from PIL import Image
from pygame import Rect, Surface

from ..drawing import palette
from ..drawing.layout import View
from ..drawing.painting import fill
from ..evaluation.result import Result
from .layout import WindowLayout
from .session import Session
from .snapping import Proposal

_GOAL = "Cover the target with its fragments", "Gaps, overlap and overhang lower the IoU from 1."
_PRINTED_GOAL = "Put the picture together", "In the end, the fragments in their true places count."
HELP = (
    ("Drag, or click and click", "move a fragment, placed or not"),
    ("Tab, Shift+Tab", "choose a fragment from the tray"),
    ("L, Shift+L", "lift a placed fragment"),
    ("Arrows", "nudge by a pixel; by 8 with Shift"),
    ("Wheel, or Q and E", "turn; by about 30° with Shift"),
    ("Ctrl with those", "turn by half a degree, if turns are free"),
    ("Right click, or F", "mirror"),
    ("Enter or Space", "place, or play the hint"),
    ("Esc, Delete", "let go; put back in the tray"),
    ("Z, Y", "undo, redo"),
    ("H, A", "ask for a hint; ask another agent"),
    ("S", "snap to neighbours, or do not"),
    ("R, N", "restart; next puzzle"),
    ("F1 or ?", "show or hide this help"),
)
ACCENT = "#2563eb"
MUTED = "#666d7a"
PANEL = "#ebe8e0"


def draw_header(
    screen: Surface,
    session: Session,
    layout: WindowLayout,
    mouse: tuple[int, int],
    held: Proposal | None,
) -> None:
    em, state = layout.em, session.state
    iou = f"IoU {state.iou:.3f}"
    score = write(screen, iou, 1.25 * em, bold=True, midleft=layout.header.midleft)
    if held:
        preview = f" → {state.iou_if_placed(held):.3f}"
        write(screen, preview, 1.0 * em, ACCENT, midleft=score.midright)
    for name, box in layout.buttons.items():
        on = {"Snap": session.snapping, "Help": session.helping}.get(name, False)
        colour = palette.INK if on else "#dcd8cd" if box.collidepoint(mouse) else PANEL
        pygame.draw.rect(screen, colour, box, border_radius=em // 3)
        write(screen, name, 0.85 * em, "white" if on else palette.INK, center=box.center)


def draw_footer(screen: Surface, session: Session, layout: WindowLayout) -> None:
    em, footer = layout.em, layout.footer
    right = footer.right
    for name, pattern in reversed(palette.PATTERNS.items()):
        label = write(screen, name, 0.8 * em, MUTED, midright=(right, footer.centery))
        swatch = Rect(label.left - 1.5 * em, footer.centery - em / 2, 1.2 * em, em)
        with painting(screen, swatch, layout.on_board) as (image, _):
            fill(image, shapely.box(0, 0, *swatch.size), pattern)
        right = swatch.left - em // 2 - 2
    width = right - footer.left
    write(screen, _status(session), 0.85 * em, width=width, midleft=footer.midleft)


def _status(session: Session) -> str:
    state = session.state
    if session.message:
        return session.message
    if session.thinking:
        return f"{session.agent} is thinking" + "." * (pygame.time.get_ticks() // 300 % 4)
    if session.hint:
        return f"{session.agent} would play this. Press Space to play it."
    name = f"{state.puzzle.name}: " if state.puzzle.name else ""
    count = f"{len(state.shown)} of {len(state.puzzle.fragments)}"
    return f"{name}{count} placed. Hints by {session.agent}."


def draw_scores(screen: Surface, session: Session, layout: WindowLayout) -> None:
    """In the tray, which is empty by now, so that the assembly stays in view."""
    em, area = layout.em, layout.tray.inflate(-2.4 * layout.em, -2.4 * layout.em)
    state = session.state
    player = "This game" if session.watching else "You, with hints" if state.game.hinted else "You"
    # Any order of tiles has an IoU of 1, so a picture is judged by what lies in its true place.
    printed = state.in_place is not None
    rows = [
        (player, state.iou if state.in_place is None else state.in_place, ""),
        *((name, *_outcome(rival, printed)) for name, rival in session.rivals.items()),
    ]
    title = write(screen, "Finished", 1.6 * em, bold=True, topleft=area.topleft)
    write(screen, "in place" if printed else "IoU", em, MUTED, midright=(area.right, title.centery))
    pitch = min(3 * em, (area.height - 5.5 * em) / len(rows))
    for number, (name, share, remark) in enumerate(sorted(rows, key=lambda row: -row[1])):
        top, yours = area.top + 3 * em + number * pitch, name is player
        figure = remark or format(share, ".0%" if printed else ".3f")
        write(screen, name, em, bold=yours, width=area.width - 5 * em, topleft=(area.left, top))
        write(screen, figure, em, bold=yours, topright=(area.right, top))
        bar = Rect(area.left, top + 1.4 * em, area.width, 0.4 * em)
        screen.fill("#d9d5cb", bar)
        screen.fill(ACCENT if yours else MUTED, (*bar.topleft, bar.width * share, bar.height))
    write(screen, "N next    R restart    Z undo", 0.9 * em, MUTED, bottomleft=area.bottomleft)


def _outcome(rival: Future[Result], printed: bool) -> tuple[float, str]:
    if not rival.done():
        return 0.0, "thinking"
    if rival.exception() or rival.result().status == "failed":
        return 0.0, "failed"
    result = rival.result()
    share = (result.in_place or 0.0) if printed else result.iou
    return share, "N/A" if result.status == "not applicable" else ""


def draw_help(screen: Surface, layout: WindowLayout) -> None:
    em = layout.em
    screen.fill((130, 130, 135), special_flags=pygame.BLEND_RGB_MULT)
    card = Rect(0, 0, 38 * em, (7 + 1.6 * len(HELP)) * em).move_to(center=screen.get_rect().center)
    pygame.draw.rect(screen, palette.PAPER, card, border_radius=em // 2)
    left, top = card.left + 2 * em, card.top + 1.4 * em
    goal, aim = _PRINTED_GOAL if layout.canvas.puzzle.faces else _GOAL
    write(screen, goal, 1.25 * em, bold=True, topleft=(left, top))
    write(screen, aim, 0.95 * em, MUTED, topleft=(left, top + 1.9 * em))
    for number, (keys, effect) in enumerate(HELP):
        y = top + (4.2 + 1.6 * number) * em
        write(screen, keys, 0.95 * em, bold=True, topleft=(left, y))
        write(screen, effect, 0.95 * em, topleft=(left + 15.5 * em, y))


@contextmanager
def painting(
    surface: Surface, area: Rect, view: View, alpha: int = 255
) -> Iterator[tuple[Image.Image, View]]:
    """Yield part of the surface as a Pillow image, with `view` shifted to it, and copy it back."""
    area = area.clip(surface.get_rect())
    image = Image.new("RGB", area.size)
    if area:
        image.frombytes(pygame.image.tobytes(surface.subsurface(area), "RGB"))
    yield image, view._replace(pixel=np.subtract(view.pixel, area.topleft))
    if area:
        painted = pygame.image.frombytes(image.tobytes(), area.size, "RGB").convert(surface)
        painted.set_alpha(alpha)
        surface.blit(painted, area)


def write(
    surface: Surface,
    text: str,
    size: float,
    colour: str = palette.INK,
    bold: bool = False,
    width: int = 10_000,
    **anchor: tuple[float, float],
) -> Rect:
    """One line, cut to `width`, at an anchor such as midleft=(x, y)."""
    image = _rendered(text, round(size), colour, bold, width)
    return surface.blit(image, image.get_rect(**anchor))


@lru_cache(maxsize=512)
def _rendered(text: str, size: int, colour: str, bold: bool, width: int) -> Surface:
    pygame.font.init()
    font = pygame.Font(palette.font_path(bold), size)
    text = "".join(filter(str.isprintable, text[:300]))
    while len(text) > 1 and font.size(text)[0] > width:
        text = text[:-2] + "…"
    return font.render(text, True, colour)
