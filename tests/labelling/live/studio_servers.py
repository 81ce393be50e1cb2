"""Stand-ins for Label Studio on 127.0.0.1. A handler takes a request, and gives an answer."""

import json
import re
import threading
import time
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import count
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

LEGACY_TOKEN, PERSONAL_TOKEN = "legacytokenforthetest", "personal.access.token"


class Request(NamedTuple):
    method: str
    path: str
    query: dict[str, str]
    headers: Any
    body: bytes

    @property
    def json(self):
        is_json = self.headers.get("Content-Type") == "application/json"
        return json.loads(self.body) if is_json else None

    @property
    def creates_tasks(self):
        return self.path.endswith("/import") and self.json is not None

    @property
    def creates_project(self):
        return (self.method, self.path) == ("POST", "/api/projects/")


@contextmanager
def serving(handle):
    """An answer is a status, JSON or bytes, and perhaps headers. None drops the connection."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            url, body = (
                urlsplit(self.path),
                self.rfile.read(int(self.headers["Content-Length"] or 0)),
            )
            request = Request(
                self.command, url.path, dict(parse_qsl(url.query)), self.headers, body
            )
            if (answer := handle(request)) is None:
                return
            status, content, *headers = answer
            with suppress(ConnectionError):
                self.send_response(status)
                for header in (headers[0] if headers else {}).items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(
                    content if type(content) is bytes else json.dumps(content).encode()
                )

        do_GET = do_POST = do_PATCH = do_DELETE = answer

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _now():
    return f"{datetime.fromtimestamp(time.time(), UTC):%Y-%m-%dT%H:%M:%S.%fZ}"


class MockStudio:
    """The part of Label Studio that sync uses. Its pages are short, and it can be made to fail.

    Attributes:
        fault: A function of a request and of the proper handler, which answers in its place.
        tasks_served: How many tasks its lists have held.
    """

    PAGE = 7

    def __init__(self):
        self.projects, self.tasks, self.uploads, self.requests = {}, {}, {}, []
        self.fault, self.access, self.tasks_served, self._ids = None, "first-access", 0, count(1)

    def __call__(self, request):
        self.requests.append(request)
        return self.fault(request, self.handle) if self.fault else self.handle(request)

    def handle(self, request):
        path, query, content = request.path, request.query, request.json
        if path == "/api/version/":
            return 200, {"release": "1.23.2"}
        if path == "/api/token/refresh/" and content == {"refresh": PERSONAL_TOKEN}:
            return 200, {"access": self.access}
        given = request.headers["Authorization"]
        if given not in (f"Token {LEGACY_TOKEN}", f"Bearer {self.access}"):
            return 401, {"detail": f"Invalid token {given or content}."}
        if request.creates_project:
            return 201, self.add_project(**content)
        if path == "/api/projects/":
            end, projects = int(query["page"]) * self.PAGE, list(self.projects.values())
            more = "http://127.0.0.1:1/" if end < len(projects) else None
            return 200, {"results": projects[end - self.PAGE : end], "next": more}
        number = int(query.get("project") or re.search(r"\d+", path)[0])
        if path.startswith("/api/import/file-upload/"):
            return 200, self.uploads[number]
        if number not in self.projects:
            return 404, {"detail": "Not found."}
        if path == "/api/tasks/":
            return 200, self._page(number, json.loads(query["query"]))
        if request.creates_tasks:
            return 201, {"task_ids": [self.add_task(number, one["data"]) for one in content]}
        if path.endswith("/import"):
            name, upload = (
                re.search(rb'filename="(.*?)"', request.body)[1].decode(),
                next(self._ids),
            )
            self.uploads[upload] = {"id": upload, "file": f"upload/{number}/0a1b2c3d-{name}"}
            return 201, {"file_upload_ids": [upload]}
        if path.endswith("/file-uploads"):
            return 200, list(self.uploads.values())
        self.projects[number].update(content or {})
        return 200, self.projects[number]

    def _page(self, project, query):
        tasks = [task for task in self.tasks.values() if task["project"] == project]
        for one in query["filters"]["items"]:
            tasks = [task for task in tasks if task[one["filter"].split(":")[2]] > one["value"]]
        if "selectedItems" in query:
            tasks = [task for task in tasks if task["id"] in query["selectedItems"]["included"]]
        self.tasks_served += len(tasks[: self.PAGE])
        return {"total": len(tasks), "tasks": tasks[: self.PAGE]}

    def add_project(self, description=None, **settings):
        project = {"id": len(self.projects) + 1, "created_at": _now(), "description": description}
        self.projects[project["id"]] = project | settings
        return self.projects[project["id"]]

    def add_task(self, project, data):
        task = {"id": next(self._ids), "project": project, "data": data, "annotations": []}
        self.tasks[task["id"]] = task | {"updated_at": _now()}
        return task["id"]

    @property
    def open(self):
        return [task for task in self.tasks.values() if not task["annotations"]]

    def annotate(self, task, *labels, user=1):
        """It replaces the user's annotation. With no label it is cancelled."""
        result = {"from_name": "label", "type": "choices", "value": {"choices": list(labels)}}
        self.delete_annotation(task, user)
        task["annotations"].append(
            {
                "completed_by": user,
                "created_username": f"A. Name user{user}@example.com, {user}",
                "updated_at": _now(),
                "was_cancelled": not labels,
                "result": [result] * bool(labels),
            }
        )

    def delete_annotation(self, task, user=1):
        task["annotations"] = [one for one in task["annotations"] if one["completed_by"] != user]
        task["updated_at"] = _now()
