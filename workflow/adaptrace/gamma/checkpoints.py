"""The chains' state on disk, so that sampling goes on after a kill."""

import hashlib
import io
import json
import logging
from pathlib import Path

import numpy as np

from adaptrace.formats.files import atomic
from adaptrace.gamma.arrays import Chain
from adaptrace.gamma.chains import Run
from adaptrace.gamma.packing import Problem
from adaptrace.gamma.sweep import CODE_DIGEST

_DIGEST_BYTES = 32
_OF_RUN = ("number", "sweeps", "thinning", "points", "draws", "anywhere", "changes")

log = logging.getLogger(__name__)


class Checkpoint:
    """The file is the digest of the problem, that of the arrays, and the arrays."""

    def __init__(self, path: Path, problem: Problem) -> None:
        study, self.path = problem.study, path
        settings = problem.settings.model_dump(mode="json", exclude={"max_sweeps", "threads"})
        layout = [study.lineages.branches, study.lineages.parents, study.starts.tolist()]
        digest = hashlib.sha256(json.dumps([CODE_DIGEST, problem.seed, settings, layout]).encode())
        digest.update(study.counts.data)
        self._identity, self._budget = digest.digest(), problem.settings.max_sweeps

    def save(self, runs: list[Run]) -> None:
        arrays = {key: np.array([getattr(run, key) for run in runs]) for key in _OF_RUN}
        arrays |= {
            key: np.array([getattr(run.chain, key) for run in runs]) for key in Chain._fields
        }
        np.savez(content := io.BytesIO(), allow_pickle=False, **arrays)
        with atomic(self.path) as scratch, scratch.open("wb") as file:
            file.write(self._identity + hashlib.sha256(content.getbuffer()).digest())
            file.write(content.getbuffer())

    def load(self) -> list[Run] | None:
        if not self.path.is_file():
            return None
        with self.path.open("rb") as file:
            identity, checksum, content = (file.read(n) for n in (_DIGEST_BYTES, _DIGEST_BYTES, -1))
        is_whole = checksum == hashlib.sha256(content).digest()
        if not is_whole or identity != self._identity:
            cause = "was made from other inputs, settings or code" if is_whole else "is damaged"
            log.warning("%s %s, so sampling starts afresh.", self.path, cause)
            return None
        arrays = dict(np.load(io.BytesIO(content)))
        if arrays["sweeps"][0] > self._budget:
            return None
        log.info("Going on from %s", self.path)
        return [
            Run(
                number,
                Chain(*(arrays[key][number] for key in Chain._fields)),
                int(arrays["sweeps"][number]),
                int(arrays["thinning"][number]),
                list(arrays["points"][number]),
                list(arrays["draws"][number]),
                arrays["anywhere"][number],
                arrays["changes"][number],
            )
            for number in arrays["number"].tolist()
        ]
