"""Clean the JSON files named, or the sample beside this file, by the rules in clean_json.rew."""

import json
import sys
from pathlib import Path
from typing import Any

import rew

spec = rew.load(Path(__file__).with_name("clean_json.rew"))


def clean(data: Any) -> Any:
    """Takes and gives dicts, lists, strings and numbers, as `json.loads` does."""
    tree = spec.json.from_builtins(data)
    spec.clean(tree)
    return tree.to_builtins()


def main(files: list[Path]) -> None:
    for file in files:
        print(json.dumps(clean(json.loads(file.read_bytes())), indent=2, ensure_ascii=False))


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]] or [Path(__file__).with_name("sample.json")])
