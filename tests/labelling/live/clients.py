"""People who speak to the page's server as the page does."""

import json
import time
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit
from uuid import uuid4

from albench.labelling.live.server import serving


def served(campaign, overlap=0, port=0, machine=None):
    return serving(campaign.folder, "127.0.0.1", port, overlap, 1, machine)


def eventually(find):
    """The first result that is true. The limit only keeps a broken test from hanging."""
    end = time.monotonic() + 120
    while not (found := find()):
        assert time.monotonic() < end
        time.sleep(0.05)
    return found


def fetch(address, body=None, headers=None):
    parts = urlsplit(address)
    with closing(HTTPConnection(parts.netloc)) as connection:
        method = "GET" if body is None else "POST"
        connection.request(method, f"{parts.path}?{parts.query}", body, headers or {})
        response = connection.getresponse()
        return response.status, response.headers, response.read()


class Person:
    def __init__(self, address, name):
        self.address, self.name, self.row = address, name, None

    def ask(self, action, **message):
        body = json.dumps({"name": self.name, **message}).encode()
        status, _, content = fetch(self.address.replace("/?", f"/api/{action}?"), body)
        assert status == 200, content
        self.state = json.loads(content)
        self.row = self.state.get("row", self.row)
        return self.state

    def take(self):
        return eventually(lambda: self.ask("next")["row"])["item"]

    def answer(self, label, **more):
        return self.ask(
            "answer", **{"item": self.row["item"], "key": uuid4().hex} | more, label=label
        )

    def cell(self, name):
        return next(one["text"] for one in self.row["cells"] if one["name"] == name)

    def truth(self):
        return "up" if float(self.cell("a")) > 0 else "down"
