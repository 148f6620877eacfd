"""Writing an assembly as DXF, in the unit that its drawing had."""

import io

import shapely
from ezdxf import filemanagement, units

from ....geometry import polygons_of
from ....puzzle import Assembly, current_shapes

_UNITS = {"in": units.IN, "ft": units.FT, "mm": units.MM, "cm": units.CM, "m": units.M}
_UNITLESS = 0
# Blue and red, in AutoCAD's numbering.
_LAYER_COLOURS = {"target": 5, "fragments": 1}


def assembly_dxf(assembly: Assembly) -> str:
    """Each ring is a closed polyline, on the layer "target" or "fragments"."""
    puzzle = assembly.puzzle
    unit = _UNITS.get(str(puzzle.properties[0].get("unit")), _UNITLESS)
    document = filemanagement.new("R2010", units=unit)
    shapes = {"target": filter(None, [puzzle.target]), "fragments": current_shapes(assembly)}
    for layer, colour in _LAYER_COLOURS.items():
        document.layers.add(layer, color=colour)
        for shape in shapes[layer]:
            for ring in shapely.get_rings(polygons_of(shape)):
                corners = ring.coords[:-1]
                document.modelspace().add_lwpolyline(
                    corners, close=True, dxfattribs={"layer": layer}
                )
    text = io.StringIO()
    document.write(text)
    return text.getvalue()
