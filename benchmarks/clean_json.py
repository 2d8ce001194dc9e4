"""JSON cleaned by rules against the same in plain Python, from what `json.loads` gives to the same again."""

from __future__ import annotations

import gc
import json
import random
import runpy
from typing import Any

import harness

EXAMPLE = harness.HERE.parent / "examples/clean_json/clean_json.py"
RECORDS = 20_000
WORDS = {"": None, "n/a": None, "yes": True, "no": False}


def plain(data: Any) -> Any:
    """The example's rules, merged by hand into one pass that never looks inside a private member."""
    kind = type(data)
    if kind is str:
        data = data.strip(" \t\r\n")
        return WORDS.get(data, data)
    if kind is list:
        return [cleaned for item in data if (cleaned := plain(item)) is not None] or None
    if kind is dict:
        members = {
            key: cleaned
            for key, value in data.items()
            if key[:1] != "_" and key != "password" and (cleaned := plain(value)) is not None
        }
        return members["value"] if len(members) == 1 and "value" in members else members or None
    return data


def records(count: int) -> str:
    """Customers with their orders, as a careless export might have them."""
    chance = random.Random(0)

    def word() -> str:
        return "".join(chance.choices("abcdefghijklmnopqrstuvwxyzé", k=chance.randint(3, 10)))

    def messy(value: object) -> object:
        padded = f" {value}\n" if isinstance(value, str) else value
        return chance.choices([value, padded, {"value": value}, None, "n/a", ""], [70, 10, 5, 5, 5, 5])[0]

    def order() -> object:
        price = round(chance.uniform(1, 500), 2)
        return {"item": messy(word()), "count": messy(chance.randint(1, 9)), "price": messy(price)}

    def record(number: int) -> object:
        return {
            "_id": f"{chance.getrandbits(96):024x}",
            "number": number,
            "name": messy(f"{word()} {word()}"),
            "email": messy(f"{word()}@example.com"),
            "password": word(),
            "subscribed": messy(chance.choice(["yes", "no"])),
            "address": {
                "street": messy(word()),
                "city": messy(word()),
                "floor": messy(chance.randint(0, 20)),
            },
            "tags": [messy(word()) for _ in range(chance.randint(0, 5))],
            "orders": [order() for _ in range(chance.randint(0, 4))],
        }

    return json.dumps([record(number) for number in range(count)])


def measure(threads: int) -> None:
    example, text = runpy.run_path(str(EXAMPLE)), records(RECORDS)
    clean, spec, data = example["clean"], example["spec"], json.loads(text)
    assert json.dumps(clean(data)) == json.dumps(plain(data))
    done = spec.json.from_builtins(data)
    nodes = done.size
    spec.clean(done)
    gc.disable()  # As `timeit` does. The collector would slow plain Python most.
    times = harness.compare(
        {
            "Plain Python": lambda: plain(data),
            "REW, with conversion both ways": lambda: clean(data),
            "`from_builtins` alone": lambda: spec.json.from_builtins(data),
            "`to_builtins` alone": done.to_builtins,
            "REW, one call for each record": lambda: [clean(record) for record in data],
        }
    )
    peer, ours, *_ = times.values()
    rows = [(name, harness.duration(time), f"{time / peer:.2f}") for name, time in times.items()]
    title = (
        f"Cleaning {len(text) / 1e6:.0f} MB of JSON with {nodes:,} values, {harness.thread_count(threads)}"
    )
    harness.table(title, ["", "Time", "Times plain Python"], rows)
    harness.verdict("REW's time over plain Python's", ours / peer, at_most=2.0)


if __name__ == "__main__":
    harness.on_one_thread_and_two(measure)
