"""The scenario flags, spelled the same in every subcommand, and the parsing that all share."""

import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import tyro

from ..files import load_puzzles, load_readings, load_target
from ..files.readings import CHECKED_AT_ONCE, Readings
from ..internal.storage import check_writable
from ..internal.wording import shareable_name
from ..puzzle import Rotations
from ..scans import read_scan

Options = TypeVar("Options")
Value = TypeVar("Value")
OutFlag = Annotated[Value, tyro.conf.arg(aliases=["-o"])]
# Given twice, such a flag adds to the list, so that no correction is lost.
ListFlag = tyro.conf.UseAppendAction[Annotated[tuple[str, ...], tyro.conf.arg(metavar="A,...")]]
_MOST_NOTES = 3


def _numbers(metavar: str, between: str) -> Any:
    """A whole number, or several in one word, so that a file's name may follow them."""
    return tyro.constructors.PrimitiveConstructorSpec(
        nargs=1,
        metavar=metavar,
        instance_from_str=lambda words: (
            tuple(map(int, words[0].split(between))) if between in words[0][1:] else int(words[0])
        ),
        is_instance=lambda value: isinstance(value, int | tuple | None),
        str_from_instance=lambda value: [str(value)],
    )


_NUMBER_OR_RANGE, _SIDE_OR_SIZE = _numbers("INT[-INT]", "-"), _numbers("INT[xINT]", "x")


@dataclass(frozen=True, kw_only=True)
class FileFlags:
    """What to read, and how."""

    files: tyro.conf.Positional[tuple[Path, ...]] = (Path("tangram"),)
    """An SVG, DXF, CSV, GeoJSON or JSON Lines file; pictures of pieces, or a folder of them; or a
    shipped puzzle: tangram, cross, tile, jigsaw, sheet, photo."""
    target: str | None = None
    """The outline: a shape, group, layer or colour in the file; another file; a built-in name such
    as square; or none."""
    pieces: str | None = None
    """Read only this shape, group, layer or colour as pieces and cuts; several, with commas."""
    seed: int = 0
    """Scrambles a drawing that lies assembled."""
    tile: Annotated[int | tuple[int, int] | None, _SIDE_OR_SIZE] = None
    """Each picture is a shuffled mosaic of tiles of this many pixels: 28, or 28x32."""
    finder: Path = Path("finder")
    """Find the pieces in pictures with these weights, from `shape-assembly train finder`."""
    keep: ListFlag = ()
    """These shapes in pictures are pieces, by the letters that `shape-assembly show` draws: A,C."""

    def readings(self, rotations: Rotations | None = None, flips: bool | None = None) -> Readings:
        keep = ",".join(self.keep).upper().replace(",", " ").split()
        scan = partial(read_scan, finder=self.finder, progress=True, keep=keep)
        return load_readings(
            self.files, self.target, self.pieces, rotations, flips, self.seed, self.tile, scan
        )

    def check_out(self, out: Path | None, *suffixes: str) -> None:
        """Before the work, so that none is lost."""
        if out is None:
            return
        refuse_to_replace(out, *self.files, self.target, getattr(self, "picture", None))
        if out.is_file() and (folders := [path for path in self.files if path.is_dir()]):
            from ..scans.decoding import pictures_in  # Pillow is slow to import.

            refuse_to_replace(out, *pictures_in(folders)[0].values())
        if out.suffix.lower() not in suffixes or out.is_dir():
            raise ValueError(f"Cannot write {out}. Name a file that ends in {', '.join(suffixes)}.")
        check_writable(out)


@dataclass(frozen=True, kw_only=True)
class TurningFlags(FileFlags):
    rotations: int | Literal["free"] | None = None
    """Pieces turn by multiples of 360 degrees / ROTATIONS; as the file says, or else freely.
    Tiles do not turn unless told to."""
    flips: bool = False
    """Pieces may be mirrored. Where a drawing does not say, loose ones may."""
    no_flips: bool = False
    """Pieces may not be mirrored."""

    def rules(self) -> dict[str, Any]:
        """The puzzle's `rotations` and `flips`, where they are given."""
        if self.flips and self.no_flips:
            raise ValueError("Give --flips or --no-flips, not both.")
        rules = {} if self.rotations is None else {"rotations": self.rotations}
        return rules | ({"flips": self.flips} if self.flips or self.no_flips else {})


@dataclass(frozen=True)
class ScenarioFlags:
    """The environment's arguments."""

    target: str | None = None
    """square, pentagon, hexagon, octagon, l-shape, random or a file; several, with commas."""
    num_fragments: Annotated[int | tuple[int, ...] | None, _NUMBER_OR_RANGE] = None
    """How many fragments to cut; 8 unless given. A range such as 4-12 varies it by puzzle."""
    cuts: str | None = None
    """bsp (the paper's), mondrian, voronoi, crossing, fracture, jigsaw, tiles, module:function."""
    rotations: int | Literal["free"] | None = None
    """Fragments turn by multiples of 360 degrees / ROTATIONS; or by any angle, if free."""
    flips: bool = False
    """Fragments may be mirrored."""
    missing: int | None = None
    """How many fragments are lost."""
    eroded: int | None = None
    """How many are inset on all sides."""
    distorted: int | None = None
    """How many have a corner pulled in."""
    damage: float | None = None
    """The share of its area that a damaged fragment loses; 0.1 unless given."""
    noise: float | None = None
    """Every fragment is worn unevenly, by up to this share of the target's diameter."""
    chips: float | None = None
    """Corners are rounded and edges bitten, by about this share of a fragment's size."""
    picture: str | None = None
    """Printed on the target before it is cut: generated, a picture, or a folder of them."""
    picture_size: int | None = None
    """The print's pixels along the target; the resolution or 32 a fragment, unless given."""
    max_vertices: int | None = None
    """Room for so many vertices a shape; what the cuts or puzzles need, unless given."""
    split: str | None = None
    """train, validation or test."""
    puzzles: Path | None = None
    """A file of puzzles to use instead of cutting new ones."""
    tile: Annotated[int | tuple[int, int] | None, _SIDE_OR_SIZE] = None
    """--puzzles is a shuffled mosaic of tiles of this many pixels: 28, or 28x32."""
    resolution: int | None = None
    """The canvas's side in pixels; 128 unless given."""
    reward_type: str | None = None
    """dense, sparse or in_place."""
    success_iou: float | None = None
    """The share of the best possible IoU that counts as success; 0.95 unless given."""

    def targets(self) -> dict[str, Any]:
        """Each target by its name."""
        names = [name.strip() for name in self.target.split(",")] if self.target else []
        stems = [Path(name).stem for name in names]
        keys = stems if len(set(stems)) == len(stems) else map(shareable_name, names)
        return {
            k: load_target(n) if Path(n).suffix else n for k, n in zip(keys, names, strict=True)
        }

    def arguments(self, seed: int = 0) -> dict[str, Any]:
        """The environment's arguments that were given. Several targets are a list to draw from."""
        given = {k: v for k, v in asdict(self).items() if v is not None and v is not False}
        if self.puzzles is not None:
            given["puzzles"] = puzzles = load_puzzles(
                self.puzzles,
                target=given.pop("target", None),
                rotations=self.rotations,
                flips=self.flips or None,
                seed=seed,
                tile=given.pop("tile", None),
            )
            notes = list(dict.fromkeys(filter(None, puzzles.notes[:CHECKED_AT_ONCE])))
            if len(notes) > _MOST_NOTES + 1:
                notes[_MOST_NOTES:] = [f"{len(notes) - _MOST_NOTES} more notes are left out."]
            for note in notes:
                print(printable(note), file=sys.stderr)
        elif self.tile is not None:
            raise ValueError(
                "--tile needs a mosaic to read. To cut new puzzles, give --cuts tiles."
            )
        elif targets := list(self.targets().values()):
            given["target"] = targets if len(targets) > 1 else targets[0]
        return given


def refuse_to_replace(out: Path, *inputs: str | Path | None) -> None:
    for given in filter(None, inputs):
        if out.exists() and Path(given).exists() and out.samefile(given):
            raise ValueError(f"{out} is an input, and is never replaced. Name another file.")


def printable(text: str) -> str:
    """Names from a file may hold control characters, which a terminal would obey."""
    return "".join(filter(str.isprintable, text))


def parse(options: type[Options], command: str, words: Sequence[str], **more: Any) -> Options:
    """Fill a dataclass from the command line. Its docstrings are the help."""
    markers = (tyro.conf.OmitArgPrefixes, tyro.conf.FlagCreatePairsOff, tyro.conf.DisallowNone)
    return tyro.cli(options, prog=f"shape-assembly {command}", args=words, config=markers, **more)  # type: ignore[no-any-return]
