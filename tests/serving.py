"""The app in a process of its own, on loopback only, and pictures to send to it."""

import http.client
import io
import json
import subprocess
import sys
import time
from urllib.parse import urlencode, urlsplit

from helpers import solution_of
from PIL import Image

from shape_assembly_env.drawing.frame import frames_of
from shape_assembly_env.drawing.panels import given_panel


class App:
    """`printed` is what the command wrote before it began to serve."""

    def __init__(self, folder, *flags, port=0):
        words = ["serve", "--folder", str(folder), "--port", str(port), *flags]
        self.process = subprocess.Popen(
            [sys.executable, "-m", "shape_assembly_env", *words],
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )
        self.printed = ""
        for line in self.process.stdout:
            self.printed += line
            if line.startswith("Open "):
                break
        self.link = self.printed.split()[-1]
        self.address = urlsplit(self.link)
        assert self.address.hostname == "127.0.0.1"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def send(self, method, path, body=None, headers=(), **query):
        """The response, with its `content`. A path with no slash in front follows the token."""
        path = path if path.startswith("/") else self.address.path + path
        connection = http.client.HTTPConnection(self.address.netloc)
        connection.request(method, f"{path}?{urlencode(query)}", body, dict(headers))
        response = connection.getresponse()
        response.content = response.read()
        connection.close()
        return response

    def ask(self, method, path, body=None, **query):
        response = self.send(method, path, body, **query)
        assert response.status == 200, response.content
        return json.loads(response.content)

    def rested(self, key):
        while (status := self.ask("GET", f"{key}/status"))["busy"]:
            time.sleep(0.1)
        return status


def jigsaw_pictures(count, height):
    """The JPEGs of a generated jigsaw's loose pieces, at about this height, and of its picture."""
    options = {"picture": "generated", "picture_size": 600, "rotations": "free"}
    solution = solution_of(cuts="jigsaw", num_fragments=count, **options)
    panel = given_panel(solution.puzzle)
    photo = panel.image.resize((panel.image.width * height // panel.image.height, height))
    (board,) = frames_of([solution], 600, tray=False, caption=False)
    return as_jpeg(photo), as_jpeg(board.crop((54, 54, 546, 546)))


def as_jpeg(image):
    image.save(content := io.BytesIO(), "JPEG", quality=85)
    return content.getvalue()


def blank_jpeg():
    return as_jpeg(Image.new("RGB", (64, 64), "white"))
