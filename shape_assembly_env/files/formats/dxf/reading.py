"""Reading DXF's model space, through ezdxf. Coordinates stay in the file's own unit."""

import codecs
import io
import itertools
import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import numpy as np
import webencodings  # type: ignore[import-untyped]
from ezdxf import colors, filemanagement, units
from ezdxf import path as dxf_paths
from ezdxf.document import Drawing as Document
from ezdxf.lldxf import tagger, tags, types
from ezdxf.lldxf.const import BYBLOCK, BYLAYER, VTX_SPLINE_FRAME_CONTROL_POINT, DXFError
from ezdxf.math import closed_uniform_bspline
from scipy.interpolate import CubicSpline

from ....geometry import check_vertex_count
from ....internal.arrays import Floats
from ....internal.limits import MAX_DXF_ENTITIES, check_limit
from ....internal.units import PIXELS_PER_UNIT
from ....internal.wording import counted
from ...contents import Drawing, Source
from ..strokes import FLATNESS, DrawnPath, Stroke, regions_and_lines

# Curves are first sampled to this share of their own size, well within what is kept of them.
_SAMPLING = FLATNESS / 4
# The points taken from each span of a spline that ezdxf cannot flatten, and from all its spans.
_SPAN_POINTS = 128
_MAX_POINTS = 100_000
_CURVES = ("ARC", "CIRCLE", "ELLIPSE", "SPLINE")
# Colour 7 is black on paper and white on a dark screen.
_FOREGROUND = 7
_BLACK = "#000000"
_LAST_UNIT = 24
# The group code of a subclass marker.
_MARKER = 100
_SUBCLASSES = {"LWPOLYLINE": "AcDbPolyline", "SPLINE": "AcDbSpline"}

logging.getLogger("ezdxf").addHandler(logging.NullHandler())  # It logs harmless faults.


def drawing_of(data: bytes) -> Drawing:
    try:
        document = Document.load(_with_subclasses(_tags(data)))
        _check_size(document)
        skipped: Counter[str] = Counter()
        paths = list(_paths(document, skipped))
    except (DXFError, OSError, StopIteration, LookupError, ArithmeticError) as error:
        cause = str(error) or "it ends too soon"
        raise ValueError(f"This is not valid DXF ({cause}). Export it again.") from None
    # Units came with release 2000. ezdxf makes up a header, in metres, for a file that has none.
    code = document.units if document.dxfversion > "AC1014" else 0
    if code not in range(_LAST_UNIT + 1):
        raise ValueError(
            f"Its $INSUNITS is {code!r}, and DXF numbers its units from 0 to {_LAST_UNIT}. "
            "Set the drawing's unit, and export it again."
        )
    properties = {"unit": unit} if (unit := units.decode(code)) in PIXELS_PER_UNIT else {}
    listing = ", ".join(counted(count, kind) for kind, count in skipped.items())
    notes = [f"Skipped, having no outline: {listing}."] if skipped else []
    notes += [f"Its unit, $INSUNITS {code}, is not kept."] if code and not properties else []
    return Drawing(*regions_and_lines(paths), properties=properties, notes=notes)


def _tags(data: bytes) -> Iterable[Any]:
    if data.startswith(b"AutoCAD Binary DXF"):
        return tagger.binary_tags_loader(data)

    def as_text(encoding: str) -> io.StringIO:
        """Decode the file, letting a byte-order mark override `encoding`."""
        text, _ = webencodings.decode(data, webencodings.Encoding("", codecs.lookup(encoding)))
        if "SECTION" not in text:
            raise DXFError("it has no sections")
        return io.StringIO("\n".join(map(str.rstrip, io.StringIO(text, newline=None))))

    header = filemanagement.dxf_stream_info(as_text("ascii"))
    return tagger.ascii_tags_loader(as_text(header.encoding))


def _with_subclasses(stream: Iterable[Any]) -> Iterator[Any]:
    """Add the subclass markers that scripts often omit. Cutting machines cope, but ezdxf fails."""
    for entity in tags.group_tags(stream):
        first, *rest = entity
        if first.value in _SUBCLASSES and not entity.has_tag(_MARKER):
            markers = [
                types.DXFTag(_MARKER, name) for name in ("AcDbEntity", _SUBCLASSES[first.value])
            ]
            rest = [*rest, *markers, *rest]  # Where it looks depends on the file's release.
        yield from (first, *rest)


def _check_size(document: Any) -> None:
    """Check the number of entities with all blocks expanded, without expanding them."""

    @cache
    def of_block(name: str) -> int:
        if name not in document.blocks:
            raise ValueError(f"The block {name!r} is used, but not defined. Export it again.")
        return size(document.blocks[name])

    def size(entities: Iterable[Any]) -> int:
        inserts = (
            e.mcount * of_block(e.dxf.name) if e.dxftype() == "INSERT" else 0 for e in entities
        )
        return sum(max(1, count) for count in inserts)

    try:
        count = size(document.modelspace())
    except RecursionError:
        raise ValueError("Its blocks nest without end. Explode them.") from None
    check_limit(count, MAX_DXF_ENTITIES, "It has {} entities", "Split it.")


def _paths(document: Any, skipped: Counter[str]) -> Iterator[DrawnPath]:
    segments, numbers, space = 0, itertools.count(1), document.modelspace()
    for entity, layer, colour, blocks in _visible(document, space, "0", _BLACK, (), skipped):
        if not (strokes := _strokes(entity)):
            if entity.dxftype() not in ("LWPOLYLINE", *_CURVES):  # Or it has no extent.
                skipped[entity.dxftype()] += 1
            continue
        segments += sum(len(stroke.segments) for stroke in strokes)
        check_vertex_count(segments, "The drawing")
        role = "target" if "target" in map(str.lower, (layer, *blocks)) else None
        # Laser cutters tell cuts from engraving by colour or by layer.
        pen = f"{colour} on {layer}"
        paint = (None, pen) if entity.dxftype() == "HATCH" else (pen, None)
        source = Source(str(next(numbers)), frozenset((layer, colour, *blocks)), role, *paint)
        yield DrawnPath(strokes, source, {"layer": layer})


def _visible(
    document: Any,
    entities: Any,
    outer_layer: str,
    outer_colour: str,
    blocks: tuple[str, ...],
    skipped: Counter[str],
) -> Iterator[tuple[Any, str, str, tuple[str, ...]]]:
    """Each entity with its layer, its colour, and the blocks that it is in."""
    for entity in entities:
        if not entity.dxf.is_supported("layer"):
            skipped[entity.dxftype()] += 1
            continue
        name = outer_layer if entity.dxf.layer == "0" else entity.dxf.layer
        layer = document.layers.get(name) if name in document.layers else None
        is_block = entity.dxftype() == "INSERT"
        # Switching a block's layer off leaves its parts on other layers visible.
        if entity.dxf.invisible or (
            layer and (layer.is_frozen() or (layer.is_off() and not is_block))
        ):
            continue
        colour = _colour(entity, layer, outer_colour)
        if not is_block:
            yield entity, name, colour, blocks
            continue
        for insert in entity.multi_insert() if entity.mcount > 1 else [entity]:
            parts = insert.virtual_entities(
                skipped_entity_callback=lambda part, _: skipped.update([part.dxftype()])
            )
            yield from _visible(document, parts, name, colour, (*blocks, entity.dxf.name), skipped)


def _colour(entity: Any, layer: Any, of_block: str) -> str:
    index, rgb = entity.dxf.color, entity.rgb
    if rgb is None and index == BYBLOCK:
        return of_block
    if rgb is None and index == BYLAYER and layer:
        index, rgb = layer.color, layer.rgb
    if rgb is None and index != _FOREGROUND and BYBLOCK < index < BYLAYER:
        rgb = colors.aci2rgb(index)
    return _BLACK if rgb is None else "#{:02x}{:02x}{:02x}".format(*rgb)


def _strokes(entity: Any) -> list[Stroke]:
    kind = entity.dxftype()
    if kind == "LINE" or kind in _CURVES:
        points = _points(entity)
        return [Stroke([points], kind == "SPLINE" and entity.closed)] if len(points) > 1 else []
    if kind == "LWPOLYLINE":
        return _polyline(entity, entity.vertices_in_wcs())
    if kind == "POLYLINE" and (entity.is_2d_polyline or entity.is_3d_polyline):
        # One that is fitted to a spline also holds the spline's control points.
        drawn = [v for v in entity.vertices if not v.dxf.flags & VTX_SPLINE_FRAME_CONTROL_POINT]
        entity.vertices[:] = drawn or entity.vertices
        return _polyline(entity, entity.points_in_wcs())
    if kind == "HATCH":
        loops = [loop for loop in dxf_paths.from_hatch(entity) if len(loop)]
        sizes = [np.ptp(_flat(loop.control_vertices()), axis=0).max() for loop in loops]
        rings = [loop.flattening(_SAMPLING * s) for loop, s in zip(loops, sizes, strict=True) if s]
        return [Stroke([_flat(ring)], True) for ring in rings]
    return []


def _polyline(entity: Any, vertices: Iterable[Any]) -> list[Stroke]:
    corners = _flat(vertices)
    if not entity.has_arc:
        segments = list(np.stack([corners[:-1], corners[1:]], axis=1))
    else:
        segments, end = [], corners[0]
        for points in map(_points, entity.virtual_entities()):
            if len(points) > 1:
                # An arc always runs counter-clockwise, whichever way the polyline does.
                first, last = np.hypot(*(points[[0, -1]] - end).T)
                segments.append(points if first <= last else points[::-1])
                end = segments[-1][-1]
    return [Stroke(segments, entity.is_closed)] if segments else []


def _points(entity: Any) -> Floats:
    kind = entity.dxftype()
    if kind == "LINE":
        return _flat([entity.dxf.start, entity.dxf.end])
    if kind == "SPLINE":
        return _spline(entity)
    size = entity.dxf.major_axis.magnitude if kind == "ELLIPSE" else abs(entity.dxf.radius)
    return _flat(entity.flattening(_SAMPLING * size) if size > 0 else [])


def _spline(entity: Any) -> Floats:
    """Sample a spline. ezdxf ignores the closed flag, and overshoots an unclamped one's ends."""

    def along(knots: Any) -> Any:
        count = min(_SPAN_POINTS * len(knots), _MAX_POINTS)
        return np.interp(np.linspace(0, len(knots) - 1, count), range(len(knots)), knots)

    fit, control = _flat(entity.fit_points), _flat(entity.control_points)
    ring = fit[(fit != np.roll(fit, 1, axis=0)).any(axis=1)]
    if entity.closed and not len(control) and len(ring) > 2:
        ring = np.vstack([ring[-1], ring])
        chords = np.hypot(*np.diff(ring, axis=0, prepend=ring[:1]).T).cumsum()
        return np.asarray(CubicSpline(chords, ring, bc_type="periodic")(along(chords)))
    tool = entity.construction_tool()
    if entity.closed and not len(entity.knots) and (control[:1] != control[-1:]).any():
        tool = closed_uniform_bspline(tool.control_points, tool.order, tool.weights() or None)
    if not tool.is_clamped:
        return _flat(tool.points(along(tool.knots()[tool.degree : tool.count + 1])))
    size = np.ptp(_flat(tool.control_points), axis=0).max()
    return _flat(tool.flattening(_SAMPLING * size) if size > 0 else [])


def _flat(points: Iterable[Any]) -> Floats:
    return np.array([(point[0], point[1]) for point in points], float).reshape(-1, 2)
