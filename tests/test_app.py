"""The app's server and its folders. tests/browser/test_app_pages.py goes through its screens."""

import io
import json
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import shapely
from helpers import STORED, complaint
from PIL import Image, ImageOps
from serving import App, as_jpeg, blank_jpeg

from shape_assembly_env import Pose
from shape_assembly_env.app import folder
from shape_assembly_env.app.workspace import PuzzleWorkspace
from shape_assembly_env.cli import serve

SAMPLE = STORED / "puzzle-folder-1"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("app") / "puzzles"


@pytest.fixture(scope="module")
def app(home):
    shutil.copytree(SAMPLE, home / "sample")
    with App(home, "--phone", "--address", "127.0.0.1") as app:
        yield app


@pytest.fixture
def sample():
    return PuzzleWorkspace(Path(shutil.copytree(SAMPLE, "sample", copy_function=shutil.copyfile)))


def files_in(path):
    return {file: file.read_bytes() for file in path.rglob("*") if file.is_file()}


def pieces_in(guide):
    return json.loads(re.search(r'application/json">(.*)</script>', guide)[1])["pieces"]


def key_of(*pieces):
    return "+".join(sorted(piece["key"].split(":")[1] for piece in pieces))


def test_for_a_phone_it_prints_a_code_and_warns(app):
    assert "█" in app.printed and "not encrypted" in app.printed
    assert re.fullmatch(r"/[\w-]{22}/", app.address.path)


@pytest.mark.parametrize(
    ("method", "path"),
    [("GET", ""), ("GET", "app.js"), ("POST", "puzzles"), ("GET", "sample/guide")],
)
def test_nothing_is_served_or_changed_without_the_token_or_for_another_site(
    app, home, method, path
):
    before, token, port = files_in(home), app.address.path, app.address.port
    for wrong in ("/", token[:-2] + "/", token[:-1] + "x/", token.swapcase()):
        assert app.send(method, wrong + path).status == 403
    for header in (
        {"Host": f"other.example:{port}"},
        {"Host": f"other.example:{port}", "Origin": f"http://other.example:{port}"},
        {"Origin": "http://other.example"},
        {"Origin": f"http://127.0.0.1:{port + 1}"},
        {"Origin": "null"},
    ):
        assert app.send(method, path, headers=header).status == 403
    assert files_in(home) == before
    response = app.send(method, path, headers={"Origin": f"http://127.0.0.1:{port}"})
    assert response.status == 200 and response.getheader("X-Frame-Options") == "DENY"
    assert response.getheader("Cross-Origin-Resource-Policy") == "same-origin"


def test_by_default_it_listens_on_loopback_only_and_refuses_other_sites():
    with App("puzzles") as app:
        sockets = psutil.Process(app.process.pid).net_connections()
        assert [each.laddr for each in sockets] == [("127.0.0.1", app.address.port)]
        assert app.address.path == "/" and app.ask("GET", "puzzles") == {}
        for header in ({"Host": f"other.example:{app.address.port}"}, {"Origin": "null"}):
            assert app.send("POST", "puzzles", headers=header).status == 403
        assert app.ask("GET", "puzzles") == {}


def test_a_name_is_never_a_path_and_stays_text(app, home):
    name = "../../<script>x</script>.jpg"
    key = app.ask("POST", "puzzles", value=name)
    record = app.ask("POST", f"{key}/photo", blank_jpeg(), value=name)["record"]
    assert (record["name"], record["photos"]) == (name, {"1": name})
    assert sorted(p.name for p in (home / key).iterdir()) == ["1.json", "1.picture", "puzzle.json"]
    assert [*home.parent.iterdir()] == [home]
    assert app.send("GET", f"{key}/status").getheader("Content-Type").startswith("text/plain")
    for path in ("../server.py", "%2e%2e/server.py", "sample/../sample/puzzle.json"):
        assert b"import" not in app.send("GET", path).content
    app.ask("DELETE", f"{key}/photo", value=1)
    assert [p.name for p in (home / key).iterdir()] == ["puzzle.json"]


def test_what_is_refused_costs_nothing(app, home):
    app.ask("POST", "sample/box", blank_jpeg())
    before = files_in(home)
    for action in ("photo", "box", "places"):
        response = app.send("POST", f"sample/{action}", b"Dear Tom")
        assert response.status == 400 and b"is not a picture" in response.content
        # The answer comes although the body never does.
        too_long = {"Content-Length": str(2**26 + 1)}
        assert app.send("POST", f"sample/{action}", headers=too_long).status == 413
    for body in (b"{", b'{"marks": {"a+b": "maybe"}}', b'{"laid": 3}'):
        assert app.send("PATCH", "sample/status", body).status == 400
    assert files_in(home) == before


def test_two_devices_write_entry_by_entry(app):
    key = app.ask("POST", "puzzles", value="two")
    for laid in ({"b": []}, {"a": ["b"]}, {"c": ["a"]}, {"a": None}):
        status = app.ask("PATCH", f"{key}/status", json.dumps({"laid": laid}))
    assert [*status["record"]["laid"].items()] == [("b", []), ("c", ["a"])]


def test_the_clean_picture_lies_as_the_person_has_turned_it(app):
    sizes = []
    for quarters in (0, 1):
        app.ask("PATCH", "sample/status", json.dumps({"view": {"quarters": quarters}}))
        sizes.append(Image.open(io.BytesIO(app.send("GET", "sample/picture").content)))
    assert sizes[1].size == sizes[0].size[::-1]
    turned = sizes[0].transpose(Image.Transpose.ROTATE_90)
    small = [each.convert("L").resize((4, 4)).tobytes() for each in (turned, sizes[1], sizes[0])]
    distances = [max(abs(a - b) for a, b in zip(small[1], s, strict=True)) for s in small]
    assert distances[0] < 5 < distances[2]


def test_a_photo_of_one_piece_is_placed_on_the_boxs_picture(app, sample):
    app.ask("POST", "sample/box", app.send("GET", "sample/picture").content)
    ((page, verdicts),) = sample.verdicts()
    left, bottom, right, top = verdicts[0].outline.bounds
    photo = Image.open(page.source.path)
    piece = photo.crop((left - 8, photo.height - top - 8, right + 8, photo.height - bottom + 8))
    piece = ImageOps.expand(piece, 40, photo.getpixel((0, 0)))
    (places,) = app.ask("POST", "sample/places", as_jpeg(piece), value=6)
    sample.current_guide()
    quarters = app.rested("sample")["record"]["view"]["quarters"]
    placed = shapely.transform(sample.answer.placed, Pose(0, 0, 90 * quarters).move)
    left, bottom, right, top = shapely.total_bounds(placed)
    x, y = placed[0].centroid.coords[0]
    expected = [(x - left) / (right - left), (top - y) / (top - bottom)]
    assert places[0][:2] == pytest.approx(expected, abs=0.08)


def test_a_second_app_on_one_folder_is_refused(app, home):
    assert "Another run is using" in complaint(f"serve --folder {home} --port 0")


def test_the_address_is_that_of_the_home_network(monkeypatch):
    def with_cards(*addresses):
        cards = {name: [SimpleNamespace(address=name)] for name in addresses}
        monkeypatch.setattr("psutil.net_if_addrs", lambda: cards)
        return serve._network_address()

    assert with_cards("127.0.0.1", "172.17.0.1", "192.168.1.20", "fe80::1") == "192.168.1.20"
    for outside in ("203.0.113.9", "172.217.0.1"):
        with pytest.raises(ValueError, match="no local network"):
            with_cards("127.0.0.1", outside)


def test_a_folder_of_format_1_opens_whole_without_a_search(sample, monkeypatch):
    monkeypatch.setattr("shape_assembly_agents.solver.solve.Budget", None)
    stored = json.loads((SAMPLE / "puzzle.json").read_text())
    assert json.loads(folder.as_json(sample.record)) == stored and stored["format"] == 1
    pieces = pieces_in(sample.current_guide())
    assert [piece["number"] for piece in pieces] == [*"123456"]
    assert len(sample.answer.seams) == 7 and len(sample.answer.groups) == 1
    named = {*stored["laid"], *(each for key in stored["marks"] for each in key.split("+"))}
    assert len(named) > 1 and named <= set(map(key_of, pieces))


def test_a_newer_folder_is_refused(sample):
    sample.change(format=2)
    with pytest.raises(ValueError, match=r"sample: This is puzzle folder format 2.*Upgrade"):
        PuzzleWorkspace(sample.path)


def test_a_damaged_or_newer_folder_is_named_and_left_alone_while_the_others_are_served():
    causes = {
        "newer": ('{"format": 2}', "format 2.*Upgrade"),
        "cut": ('{"format": 1, "na', "truncated"),
        "empty": ("", "truncated"),
        "bare": ("{}", "'format' is missing"),
        "mistyped": ('{"format": 1, "photos": 3}', "photos"),
    }
    for name in ("sound", *causes):
        shutil.copytree(SAMPLE, Path("puzzles", name), copy_function=shutil.copyfile)
    for name, (record, _) in causes.items():
        Path("puzzles", name, "puzzle.json").write_text(record)
    Path("puzzles", "unreadable", "puzzle.json").mkdir(parents=True)
    before = files_in(Path("puzzles"))
    with App("puzzles") as app:
        assert [*app.ask("GET", "puzzles")] == ["sound"]
    for name, (_, cause) in causes.items():
        assert re.search(f"Skipped .*puzzles.{name}: .*{cause}", app.printed)
    assert re.search("Skipped .*puzzles.+unreadable", app.printed)
    assert before.items() <= files_in(Path("puzzles")).items()


def test_one_photo_too_many_is_refused(sample, monkeypatch):
    monkeypatch.setattr(folder, "MOST_PHOTOS", 1)
    before = files_in(sample.path)
    with pytest.raises(ValueError, match="at most"):
        sample.add_photo("more.jpg", blank_jpeg())
    assert files_in(sample.path) == before


def test_a_dropped_shape_needs_a_new_search_and_renumbers_nothing(sample):
    before = pieces_in(sample.current_guide())
    ((page, verdicts),) = sample.verdicts()
    sample.change(shapes={f"{page.name}/{verdicts[0].position}": False})
    with pytest.raises(ValueError, match="not been put together"):
        sample.current_guide()
    sample.update(anew=True).result()
    assert [p["key"] for p in pieces_in(sample.current_guide())] == [p["key"] for p in before[1:]]


def test_a_stopped_search_keeps_the_last_answer(sample, monkeypatch):
    stop_at_once = lambda *_: sample.stop.set() or False  # noqa: E731
    monkeypatch.setattr("shape_assembly_agents.solver.solve.tiling_of", stop_at_once)
    before = files_in(sample.path)
    sample.update(anew=True).result()
    assert files_in(sample.path) == before and len(sample.answer.seams) == 7
    sample.change(solved_from="")
    sample.update(anew=True).result()
    assert sample.answer.out_of_time and not sample.answer.seams


def test_a_false_mark_is_refused_by_name_and_the_others_and_the_answer_stay(sample):
    guide, marks = sample.current_guide(), sample.record.marks
    corners = [piece for piece in pieces_in(guide) if len(piece["seams"]) == 2]
    first = corners[0]
    second = next(p for p in corners[1:] if str(int(p["number"]) - 1) not in first["seams"])
    sample.change(marks={key_of(first, second): "together"})
    sample.update().result()
    (cause,) = sample.record.refusals.values()
    assert f"{first['number']} and {second['number']}" in cause
    assert sample.record.marks == marks and sample.current_guide() == guide


def test_a_mark_during_a_search_is_followed_and_a_removed_one_is_gone(sample, monkeypatch):
    pieces, seams = pieces_in(sample.current_guide()), dict(sample.answer.seams)
    pair = next(
        each for each in seams if key_of(*(pieces[i] for i in each)) not in sample.record.marks
    )
    key = key_of(*(pieces[i] for i in pair))
    mark = lambda *_: sample.change(marks={key: "apart"})  # noqa: E731
    with monkeypatch.context() as patch:
        patch.setattr("shape_assembly_agents.solver.solve.tiling_of", mark)
        sample.update(anew=True).result()
    restarted = PuzzleWorkspace(sample.path)
    assert str(pair[1]) not in pieces_in(restarted.current_guide())[pair[0]]["seams"]
    restarted.change(marks={key: None})
    restarted.update(withdrawn=[key]).result()
    assert dict(restarted.answer.seams).keys() == seams.keys() and not restarted.record.refusals


def test_a_mark_that_moves_nothing_leaves_no_trace(sample):
    stored = (sample.path / "answer.json").read_bytes()
    sample.current_guide()
    assert (
        "together" in sample.record.marks.values() and max(dict(sample.answer.seams).values()) < 1
    )
    assert (sample.path / "answer.json").read_bytes() == stored
