"""What a browser may ask. The screens are in static/, and the guide is that of `pages`."""

import pkgutil
import secrets
from dataclasses import replace
from pathlib import Path
from tempfile import NamedTemporaryFile

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, Response

from ..drawing.finished import finished_png
from ..internal.storage import atomic_write, write_file
from ..places import read_picture
from ..puzzle import Pose
from ..scans import read_scan
from .folder import Changes, Record, as_json
from .workspace import PuzzleWorkspace

_FILES = {path.name: path for path in Path(__file__).with_name("static").iterdir()}
_FILES["taps.js"] = Path(__file__).parents[1] / "pages" / "guide" / "taps.js"
_LOCATE = "shape_assembly_agents:locate"


class Server:
    """A request must name one of the `hosts`, come from no other site, and begin with `secret`."""

    def __init__(self, home: Path, hosts: list[str], secret: str) -> None:
        self._home, self._hosts, self._secret = home, hosts, secret.encode()
        self.puzzles: dict[str, PuzzleWorkspace] = {}
        for record in home.glob("*/puzzle.json"):
            try:
                self.puzzles[record.parent.name] = PuzzleWorkspace(record.parent)
            except (ValueError, OSError) as error:  # Each names the folder.
                print(f"Skipped a puzzle, and left it as it is. {error}")

    async def respond(self, request: Request) -> Response:
        host, path, size = request.headers.get("host"), request.scope["raw_path"], len(self._secret)
        is_ours = host in self._hosts and request.headers.get("origin") in (None, f"http://{host}")
        if not (is_ours and secrets.compare_digest(path[:size], self._secret)):
            return PlainTextResponse("Open the link that the computer shows now.", 403)
        asked = request.method, path[size:].decode(), request.query_params.get("value", "")
        try:
            found = await run_in_threadpool(self._result, *asked, await request.body())
        except (ValueError, OSError) as error:
            return PlainTextResponse(str(error), 400)
        return found if isinstance(found, Response) else PlainTextResponse(as_json(found))

    def _result(self, method: str, path: str, value: str, body: bytes) -> object:
        key, _, action = path.partition("/")
        if method == "POST" and key == "puzzles":
            new = self._home / secrets.token_hex(4)
            write_file(new / "puzzle.json", as_json(Record(name=value)))
            self.puzzles[new.name] = PuzzleWorkspace(new)
            return new.name
        if key == "puzzles":
            return {key: each.status() for key, each in self.puzzles.copy().items()}
        if file := _FILES.get(path or "index.html"):
            return FileResponse(file)
        if not (puzzle := self.puzzles.get(key)):
            raise ValueError("There is no such puzzle on this computer.")
        match method, action:
            case "PATCH", "status":
                changes = msgspec.json.decode(body, type=Changes)
                puzzle.change(**msgspec.structs.asdict(changes))
                if changes.marks:
                    puzzle.update(withdrawn=[key for key, v in changes.marks.items() if not v])
            case "POST", "photo":
                puzzle.add_photo(value, body)
            case "DELETE", "photo":
                puzzle.remove_photo(int(value))
            case "GET", "pages":
                return [(page.name, page.source, shapes) for page, shapes in puzzle.verdicts()]
            case "GET", "page":
                jpegs = {page.name: page.jpeg for page in puzzle.pages()}
                return Response(jpegs.get(value), media_type="image/jpeg")
            case "POST", "box":
                with atomic_write(puzzle.box) as received:
                    received.write_bytes(body)
                    read_picture(received).save(received, quality=92)
            case "GET", "box" if puzzle.box.exists():
                return FileResponse(puzzle.box)
            case "POST", "places":
                with NamedTemporaryFile(dir=puzzle.path) as received:
                    Path(received.name).write_bytes(body)
                    piece = read_scan(received.name).puzzle()
                return pkgutil.resolve_name(_LOCATE)(piece, puzzle.box, int(value or 0) or None)
            case "POST", "solve":
                puzzle.update(anew=True)
            case "POST", "stop":
                puzzle.stop.set()
            case "GET", "guide":
                return HTMLResponse(puzzle.current_guide())
            case "GET", "picture" if puzzle.current_guide():
                turn = Pose(0, 0, 90 * (puzzle.record.view.get("quarters") or 0))
                poses = [pose and pose.followed_by(turn) for pose in puzzle.answer.poses]
                png = finished_png(replace(puzzle.answer, poses=poses), puzzle.scan)
                return Response(png, media_type="image/png")
        return puzzle.status()
