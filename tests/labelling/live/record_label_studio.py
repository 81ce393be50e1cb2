"""Tests sync against a real Label Studio, in Chromium too, and records what the server answers.

Install label-studio in a venv of its own, and start it on an empty folder:

    COLLECT_ANALYTICS=false LATEST_VERSION_CHECK=false SENTRY_DSN= FRONTEND_SENTRY_DSN= \\
    LABEL_STUDIO_BASE_DATA_DIR=FOLDER label-studio start --no-browser --internal-host 127.0.0.1 \\
    --port PORT --username ann@example.com --password not-a-secret-1 \\
    --user-token legacytokenforthetest --enable-legacy-api-token

Then run this, and look at the screenshots:

    python -m tests.labelling.live.record_label_studio PORT FOLDER_FOR_SCREENSHOTS [STORY ...]
"""

import contextlib
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import httpx2
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

from tests.labelling.live.studio_servers import LEGACY_TOKEN, serving
from tests.labelling.live.studio_stories import ANN, BOB, STORIES

RECORDINGS = Path(__file__).parent / "label_studio"
PASSWORD = "not-a-secret-1"


def api(client, method, path, **content):
    response = client.request(method, path, **content).raise_for_status()
    return response.json() if response.content else None


class People:
    """They keep what they have seen, for the replay."""

    def __init__(self, client, browser, screenshots):
        self._client, self._browser, self._screenshots = client, browser, screenshots
        users = {one["email"]: one["id"] for one in api(client, "GET", "/api/users/")}
        if BOB not in users:
            bob = {"email": BOB, "username": "bob", "first_name": "Bob", "last_name": "Example"}
            users[BOB] = api(client, "POST", "/api/users/", json=bob)["id"]
        self._users, self._annotations, self.seen = users, {}, {"exports": {}}

    def open(self, address):
        self._project = address.split("/")[-2]
        tasks = api(self._client, "GET", "/api/tasks/", params={"project": self._project})["tasks"]
        self._tasks = [task["id"] for task in tasks]
        self.seen["rows"] = [task["data"]["albench_row"] for task in tasks]
        return self.seen["rows"]

    def make_project(self, batch, classes):
        choices = "".join(f'<Choice value="{name}"/>' for name in classes)
        interface = (
            f'<View><Text name="row" value="$text"/><Choices name="label" toName="row">{choices}'
            '</Choices><TextArea name="remark" toName="row"/></View>'
        )
        settings = {"title": "A batch", "label_config": interface}
        project = (
            f"/api/projects/{api(self._client, 'POST', '/api/projects/', json=settings)['id']}"
        )
        files = {"file": (batch, Path(batch).read_bytes())}
        api(self._client, "POST", f"{project}/import", files=files)
        return self.open(f"{project}/data")

    def label(self, task, who, label, remark=None):
        text = {
            "from_name": "remark",
            "to_name": "row",
            "type": "textarea",
            "value": {"text": [remark]},
        }
        self._annotate(task, who, result=self._result(label) + [text] * bool(remark))

    def skip(self, task, who):
        self._annotate(task, who, result=[], was_cancelled=True)

    def edit(self, task, who, label):
        api(
            self._client,
            "PATCH",
            self._annotations[task, who],
            json={"result": self._result(label)},
        )

    def delete_annotation(self, task, who):
        api(self._client, "DELETE", self._annotations[task, who])

    def delete_task(self, task):
        api(self._client, "DELETE", f"/api/tasks/{self._tasks[task]}/")

    def export(self, name):
        query = {"exportType": name, "download_all_tasks": "true"}
        response = self._client.get(f"/api/projects/{self._project}/export", params=query)
        path = Path(f"export-{name}{Path(response.raise_for_status().headers['filename']).suffix}")
        path.write_bytes(response.content)
        self.seen["exports"][name] = [path.name, response.content.decode()]
        return path

    def label_in_browser(self, name, texts, choice=None, number=None):
        """Ann labels the first task, on a page that must show these texts as they are."""
        browser, wait = self._browser, WebDriverWait(self._browser, 90).until
        browser.get(f"{self._client.base_url}/projects/{self._project}/data?labeling=1")
        submit = wait(lambda _: browser.find_element("css selector", "button[name=submit]"))
        wait(lambda _: browser.find_element("css selector", ".cells table, img[alt=image]"))
        if number is None:
            browser.find_elements("css selector", ".lsf-choice label")[choice].click()
        else:
            browser.find_element("css selector", "input[type=number]").send_keys(number)
        widths = "return [...document.querySelectorAll('img[alt=image]')].map(i => i.naturalWidth)"
        wait(lambda _: all(browser.execute_script(widths)))
        browser.save_screenshot(self._screenshots / f"{name}.png")
        shown = browser.find_element("tag name", "body").text.replace("\u2060", "")
        assert [text for text in texts if text not in shown] == []
        submit.click()
        wait(lambda _: api(self._client, "GET", f"/api/tasks/{self._tasks[0]}/annotations/"))
        browser.get("about:blank")

    def _annotate(self, task, who, **content):
        content["completed_by"] = self._users[who]
        made = api(
            self._client, "POST", f"/api/tasks/{self._tasks[task]}/annotations/", json=content
        )
        self._annotations[task, who] = f"/api/annotations/{made['id']}/"

    @staticmethod
    def _result(label):
        kind, value = ("choices", [label]) if isinstance(label, str) else ("number", label)
        return [{"from_name": "label", "to_name": "row", "type": kind, "value": {kind: value}}]


def recorder(address, exchanges):
    """Passes requests on. It keeps no header, no token, and nothing about the server's machine."""

    def handle(request):
        headers = {name: request.headers[name] for name in ("Authorization", "Content-Type")}
        response = httpx2.request(
            request.method,
            address + request.path,
            params=request.query,
            headers={name: value for name, value in headers.items() if value},
            content=request.body,
            timeout=60,
            trust_env=False,
        )
        sent, kept = request.json, (answer := response.json())
        if request.path == "/api/token/refresh/":
            sent, kept = None, dict.fromkeys(answer, "a-token")
        elif request.path == "/api/version/":
            kept = {"release": answer["release"]}
        elif isinstance(kept, dict):
            kept = {
                key: value for key, value in kept.items() if key not in ("created_by", "exc_info")
            }
        exchanges.append([request.method, request.path, sent, response.status_code, kept])
        return response.status_code, answer

    return handle


@contextlib.contextmanager
def signed_in_browser(address):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = ["headless", "disable-gpu", "disable-background-networking", "window-size=1280,900"]
    flags += ["host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    for flag in flags + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(
        options, webdriver.ChromeService(shutil.which("chromedriver"))
    ) as browser:
        # For this address the server would fetch its tips from the internet.
        browser.execute_cdp_cmd("Network.enable", {})
        browser.execute_cdp_cmd("Network.setBlockedURLs", {"urls": ["*heidi-tips*"]})
        browser.get(f"{address}/user/login/?next=/health")
        browser.find_element("name", "email").send_keys(ANN)
        browser.find_element("name", "password").send_keys(PASSWORD + "\n")
        WebDriverWait(browser, 60).until(
            lambda _: browser.get_cookie("sessionid") and "login" not in browser.current_url
        )
        yield browser


def main(port, screenshots, *names):
    address, screenshots = f"http://127.0.0.1:{int(port)}", Path(screenshots).absolute()
    headers = {"Authorization": f"Token {LEGACY_TOKEN}"}
    client = httpx2.Client(base_url=address, headers=headers, timeout=60, trust_env=False)
    personal = api(client, "POST", "/api/token/")["token"]
    with contextlib.ExitStack() as stack:
        stack.callback(api, client, "POST", "/api/token/blacklist/", json={"refresh": personal})
        browser = stack.enter_context(signed_in_browser(address))
        for story in (one for one in STORIES if one.__name__ in names or not names):
            os.environ["LABEL_STUDIO_API_KEY"] = LEGACY_TOKEN if story is STORIES[1] else personal
            people, exchanges = People(client, browser, screenshots), []
            with (
                tempfile.TemporaryDirectory() as folder,
                contextlib.chdir(folder),
                serving(recorder(address, exchanges)) as proxy,
            ):
                story(proxy, people)
            lines = ",\n".join(map(json.dumps, exchanges))
            text = f'{{"people": {json.dumps(people.seen)},\n"exchanges": [\n{lines}\n]}}\n'
            (RECORDINGS / f"{story.__name__}.json").write_text(text, encoding="utf-8")
            print(f"{story.__name__}: passed, with {len(exchanges)} requests")


if __name__ == "__main__":
    main(*sys.argv[1:])
