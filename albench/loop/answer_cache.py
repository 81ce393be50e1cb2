"""What an oracle's ``ask`` has answered, kept on disk so that nothing is paid for twice.

Each answer is a small file, which appears whole or not at all. A process holds a lock while it
asks, so another that wants the same answer waits for it, and all runs meet the same answers.
"""

import hashlib
import json
import shutil
import uuid
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

from albench.registry.recipes import Fingerprint


class AnswerCache:
    """The answers of one oracle, under its spec, its parameters, its source and its version.

    An oracle with no version may have changed since the last run, so its answers are deleted with
    this object. The copies that workers get delete nothing.
    """

    def __init__(self, spec: str, fingerprint: Fingerprint) -> None:
        self._name = f"unversioned-{uuid.uuid4().hex}"
        if fingerprint.caveat:
            weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        else:
            # Answers cost money, and a new release of albench changes none.
            code = {k: v for k, v in fingerprint.sources.items() if k != "release of albench"}
            identity = json.dumps([spec, fingerprint.digest, code], sort_keys=True)
            self._name = hashlib.sha256(identity.encode()).hexdigest()[:32]

    @property
    def _folder(self) -> Path:
        from albench.data.encoding.cache import cache_root  # It imports pandas.

        return cache_root() / "answers" / self._name

    def answer(self, key: str, ask: Callable[[], Any]) -> Any:
        """The JSON value that is kept under a hexadecimal key, or else what ``ask()`` gives."""
        import filelock

        path = self._folder / key[:2] / f"{key}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(path.with_name("lock")):
            try:
                return json.loads(path.read_bytes())
            except (FileNotFoundError, ValueError):
                answer = ask()
            path.with_suffix(".part").write_text(json.dumps(answer))
            path.with_suffix(".part").replace(path)
        return answer
