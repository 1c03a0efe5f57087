"""Damage each reader's sample at random. It must give a result or a UserError, and soon.

python -m tests.verification.fuzzing [--cases N] [--seed N] [READER...]
"""

import argparse
import random
import re
import signal
import tempfile
import traceback
import warnings
from collections.abc import Iterator
from pathlib import Path

from adaptrace import UserError
from tests.unit.readers import READERS, plain

HANG_SECONDS = 20  # of CPU time, where a case takes milliseconds
_WORDS = [*"\t\n\r ,;:#\"'()[]{}<>=.-+*&!|%$\\0", "", "\0", "é", "²", "٣", "\xa0", "\u2028", "NA"]
_WORDS += ["nan", "inf", "1e999", "-1", "0.5", "1,5", "9" * 12, "9" * 25, "gene", "species", "\t\t"]


def damaged(text: str, rng: random.Random) -> bytes:
    for _ in range(rng.choice([1, 1, 2, 3, 6])):
        unit = rng.choice([r"(?s).", r"\w+|\W", r"[^\t\n]+|[\t\n]", r"[^\n]*\n|[^\n]+"])
        parts = re.findall(unit, text) or [""]
        at, other = rng.randrange(len(parts)), rng.choice(parts)
        match rng.randrange(8):
            case 0:
                del parts[at]
            case 1:
                del parts[at:]
            case 2:
                parts[at] = other
            case 3:
                parts.insert(at, other)
            case 4:
                parts[at] *= 1 + 3000 // (1 + len(parts[at])) if rng.random() < 0.2 else 2
            case 5:
                parts.insert(at, rng.choice(_WORDS))
            case _:
                parts[at] = rng.choice(_WORDS)
        text = "".join(parts)
    return text.encode("latin-1" if rng.random() < 0.03 else "utf-8", "replace")


def _interrupt(*_: object) -> None:
    raise KeyboardInterrupt("The reader hangs.")


def failures(name: str, cases: int, seed: int) -> Iterator[str]:
    """One for each line of code that fails."""
    reader, rng, seen = READERS[name], random.Random(f"{name} {seed}"), set()
    signal.signal(signal.SIGVTALRM, _interrupt)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        (path := Path(folder, reader.file)).write_text(reader.text, "utf-8")
        plain(reader.read(path))  # compiles any kernel
        for _ in range(cases):
            path.write_bytes(content := damaged(reader.text, rng))
            signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)
            try:
                plain(reader.read(path))
            except UserError:
                pass
            except (Exception, KeyboardInterrupt) as error:
                if not error.args and isinstance(error, KeyboardInterrupt):
                    raise
                frames = traceback.extract_tb(error.__traceback__)
                last = [own for own in frames if "/adaptrace/" in own.filename or own is frames[0]][
                    -1
                ]
                if (place := f"{Path(last.filename).name}:{last.lineno}") not in seen:
                    seen.add(place)
                    yield f"{name}, {place}: {error!r:.200}\n  on {content!r:.400}"
            finally:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readers", nargs="*", default=list(READERS))
    parser.add_argument("--cases", type=int, default=2000, help="for each reader")
    parser.add_argument("--seed", type=int, default=2)
    options, n_failures = parser.parse_args(), 0
    for name in options.readers:
        found = list(failures(name, options.cases, options.seed))
        print(f"{name}: {options.cases:,} cases, {len(found)} faults", *found, sep="\n", flush=True)
        n_failures += len(found)
    raise SystemExit(bool(n_failures))
