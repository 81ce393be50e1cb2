"""How long people at the live page wait for their next row, while the model refits behind.

python -m benchmarks.live [--rows 100000] [--labels 2000] [--people 5] [--answers 60] [--pause 1]

The server is the command itself, in a process of its own. Each person is a thread that sends the
page's requests, and is timed from sending an answer to having the next row. With --browser the
first is the page in Chromium, timed from the key to the frame that shows the next row.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit
from uuid import uuid4

import numpy as np
import pandas as pd

import albench
from albench.labelling.campaign.log import opened

CLASSES = ["one", "two", "three", "four", "five"]
WORDS = 20_000
#: It resolves when the frame after a change of row has been drawn.
KEY_TO_FRAME = """
const [key, done] = arguments, before = row.item, started = performance.now();
document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
(function look() {
  if (row && row.item !== before) setTimeout(() => done((performance.now() - started) / 1000));
  else requestAnimationFrame(look);
})();
"""


def texts(rows, rng):
    """Twenty words each, by Zipf's law. A third of them depend on the class."""
    y = rng.integers(len(CLASSES), size=rows)
    ranks = rng.zipf(1.3, (rows, 20)) + (rng.random((rows, 20)) < 1 / 3) * 37 * y[:, None]
    words = np.array(["".join(rng.choice(list("aeioubdklmnrst"), 6)) for _ in range(WORDS)])
    return pd.DataFrame({"text": list(map(" ".join, words[ranks % WORDS]))}), np.take(CLASSES, y)


def person(address, name, truth, pauses):
    parts = urlsplit(address)
    connection = HTTPConnection(parts.netloc)

    def ask(action, **message):
        connection.request(
            "POST", f"/api/{action}?{parts.query}", json.dumps({"name": name, **message})
        )
        row = json.load(connection.getresponse()).get("row", True)
        if row is None:  # The queue has run dry, and the page would ask again so.
            time.sleep(0.2)
        return row or ask("next")

    row, waits = ask("next"), []
    for pause in pauses:
        time.sleep(pause / 2)
        ask("stay", item=row["item"])  # The page says so once a second.
        time.sleep(pause / 2)
        label, started = truth[row["cells"][0]["text"]], time.perf_counter()
        row = ask("answer", item=row["item"], label=label, key=uuid4().hex)
        waits.append(time.perf_counter() - started)
    return waits


def open_page(address):
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = ["headless", "disable-gpu", "disable-background-networking", "disable-component-update"]
    for flag in flags + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    browser = webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))
    browser.get(address)
    browser.find_element("id", "name").send_keys("at the browser\n")
    while not browser.execute_script("return row"):
        time.sleep(0.1)
    return browser


def person_at(browser, truth, pauses):
    waits = []
    with browser:
        for pause in pauses:
            time.sleep(pause)
            label = truth[browser.execute_script("return row.cells[0].text")]
            waits.append(browser.execute_async_script(KEY_TO_FRAME, str(CLASSES.index(label) + 1)))
    return waits


def measure(folder, options):
    rng = np.random.default_rng(0)
    pool, y = texts(options.rows, rng)
    truth = dict(zip(pool.text, y.tolist(), strict=True))
    pool.to_csv(folder / "pool.csv", index=False)
    earlier = pool.assign(label=y, annotator=rng.choice(list("ABCDE"), len(y)))[: options.labels]
    campaign = albench.Campaign.new(
        folder / "run", folder / "pool.csv", classes=CLASSES, labeled=earlier, model=options.model
    )
    pauses = options.pause * rng.uniform(0.5, 1.5, (options.people, options.answers))
    words = [sys.executable, "-m", "albench", "campaign", "serve", campaign.folder, "--port", "0"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().split()[-1]
            with ThreadPoolExecutor(options.people) as threads:
                work = {}
                if options.browser:
                    page = open_page(address)
                    work["Key to frame"] = [threads.submit(person_at, page, truth, pauses[0])]
                work["Answer to next row"] = [
                    threads.submit(person, address, chr(ord("A") + at), truth, pauses[at])
                    for at in range(options.browser, options.people)
                ]
        finally:
            server.terminate()
    status = campaign.status()
    assert (status["labeled"], status["pending"]) == (options.labels + pauses.size, 0)
    print("| Wait | Answers | Median | 95th percentile | Longest |\n|---|--:|--:|--:|--:|")
    for name, futures in work.items():
        waits = 1000 * np.concatenate([future.result() for future in futures])
        figures = " | ".join(f"{one:.0f} ms" for one in np.percentile(waits, [50, 95, 100]))
        print(f"| {name} | {len(waits)} | {figures} |")
    with opened(campaign.folder) as log:
        draws = sum(step.command == "next" for step in log.steps)
    print(f"\nThe model was refitted to draw rows {draws} times.")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name, default in {"rows": 100_000, "labels": 2000, "people": 5, "answers": 60}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--pause", type=float, default=1, help="mean seconds to read a row")
    parser.add_argument("--model", help="a spec; by default that of a new campaign")
    parser.add_argument("--browser", action="store_true")
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(folder), parser.parse_args())


if __name__ == "__main__":
    main()
