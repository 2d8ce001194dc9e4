"""Mutants of texts and of JSON, and a loop that tries many."""

import copy
import random
import re
import signal
import sys
import traceback
from collections import Counter

PIECE = re.compile(r"\s*(?:\w+|->|\.\.|[-+=!<>|&]{2}|'.'|\".*?\"|\S)")
JSON_VALUES = [
    None,
    True,
    0,
    -1,
    2,
    10**30,
    0.5,
    "",
    "x",
    "-1",
    "1/0",
    "9" * 999,
    "\0",
    "\ud800",
    [],
    [[]],
    {},
    {"": "1"},
]
SECONDS = 60  # Of processor time, after which a mutant counts as a hang.


def mutated_text(rng, text, donors, extras):
    pieces = PIECE.findall(text)
    for _ in range(rng.choice([1, 1, 1, 2, 3, 10])):
        at = rng.randrange(len(pieces) + 1)
        match rng.randrange(8):
            case 0:
                del pieces[at : at + rng.choice([1, 1, 3, 1000])]
            case 1:
                pieces[at : at + rng.randrange(2)] = [" " + rng.choice(extras)]
            case 2:
                donor = PIECE.findall(rng.choice(donors))
                start = rng.randrange(len(donor) + 1)
                pieces[at:at] = donor[start : start + rng.randrange(30)]
            case 3:
                lines = "".join(pieces).split("\n")
                line = lines.pop(rng.randrange(len(lines)))
                for _ in range(rng.randrange(3)):
                    lines.insert(rng.randrange(len(lines) + 1), line)
                pieces = PIECE.findall("\n".join(lines))
            case _ if words := [n for n, piece in enumerate(pieces) if piece[-1].isalnum()]:
                # One word for another mostly parses, the more so if it is near.
                n = rng.randrange(len(words))
                near = pieces[rng.choice(words[max(n - 15, 0) : n + 15])].strip()
                word = rng.choice([near, near, pieces[rng.choice(words)].strip(), rng.choice(extras)])
                pieces[words[n]] = re.sub(r"\S+", lambda _, word=word: f" {word}", pieces[words[n]], count=1)
    return "".join(pieces)


def mutated_json(rng, value):
    places, whole = [], [copy.deepcopy(value)]
    for holder in (holders := [whole]):
        keys = list(holder) if isinstance(holder, dict) else range(len(holder))
        places += [(holder, key) for key in keys]
        holders += [holder[key] for key in keys if isinstance(holder[key], dict | list)]
    (holder, key), (donor, other) = rng.choice(places), rng.choice(places)
    match rng.randrange(5):
        case 0 if holder is not whole:
            del holder[key]
        case 1 if isinstance(holder, list):
            holder.insert(key, holder[key])
        case 1:
            holder[rng.choice([str(other), f"{key}*{key}", "", "x"])] = holder.pop(key)
        case 2:
            holder[key] = copy.deepcopy(donor[other])
        case _:
            holder[key] = rng.choice(JSON_VALUES)
    return whole[0]


def outcomes(mutant, outcome, count, seed):
    """Counts what `outcome` says of each mutant. An exception is a `fault`; the first of a kind is shown."""

    def hang(*_):
        raise TimeoutError("a hang")

    rng, counts, kinds = random.Random(seed), Counter(), set()
    before = signal.signal(signal.SIGVTALRM, hang)
    for _ in range(count):
        given = mutant(rng)
        signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS)
        try:
            counts.update(outcome(given))
        except Exception as error:
            counts["fault"] += 1
            if (kind := (type(error), traceback.extract_tb(error.__traceback__)[-1][:2])) not in kinds:
                kinds.add(kind)
                print(
                    *traceback.format_exception(error, limit=-6),
                    f"on this:\n{given}\n",
                    sep="",
                    file=sys.stderr,
                )
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    signal.signal(signal.SIGVTALRM, before)
    return counts


def conclude(counts):
    print(*(f"{count:9,} {what}" for what, count in sorted(counts.items())), sep="\n")
    sys.exit("fault" in counts)
