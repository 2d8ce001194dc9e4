"""Lark's LALR(1) table for `grammar.lark`. Renew `table.json` with `python -m rew.lang.parse.generate`.

Importing Lark and analysing the grammar take longer than parsing most specs, so the table is kept.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any
from zlib import crc32

GRAMMAR, TABLE = Path(__file__).with_name("grammar.lark"), Path(__file__).with_name("table.json")


def checksum() -> int:
    return crc32(GRAMMAR.read_text(encoding="utf-8").encode())


def generate() -> dict[str, Any]:
    """The fields of `lalr.Table`."""
    import lark
    from lark.parsers.lalr_analysis import Shift

    parser: Any = lark.Lark(GRAMMAR.read_text(encoding="utf-8"), parser="lalr", lexer="basic")
    table = parser.parse_interactive("").parser_state.parse_conf
    states, actions = [table.start_state], []
    for state in states:  # Numbered as they are met, since Lark's own numbers differ from run to run.
        row = {"$END": 0} if state == table.end_state else {}
        for symbol, (action, target) in sorted(table.states[state].items()):
            if action is Shift and target not in states:
                states.append(target)
            row[symbol] = states.index(target) if action is Shift else ~parser.rules.index(target)
        actions.append(row)
    terminals = {terminal.pattern.value: terminal.name for terminal in parser.terminals}
    rules = [_rule(rule) for rule in parser.rules]
    return {"checksum": checksum(), "terminals": terminals, "rules": rules, "actions": actions}


def _rule(rule: Any) -> tuple[object, ...]:
    """The fields of `lalr.Rule`."""
    symbols = enumerate(rule.expansion)
    kept: list[int | None] = []
    for is_absent in rule.options.empty_indices or [False] * len(rule.expansion):
        if is_absent:
            kept.append(None)
            continue
        index, symbol = next(symbols)
        if not (symbol.is_term and symbol.filter_out):
            kept.append(~index if not symbol.is_term and symbol.name.startswith("_") else index)
    passes_on = rule.options.expand1 and not rule.alias and len(rule.expansion) == 1
    return rule.origin.name, len(rule.expansion), None if passes_on else rule.alias or rule.origin.name, kept


if __name__ == "__main__":
    TABLE.write_text(json.dumps(generate(), separators=(",", ":"), sort_keys=True) + "\n", encoding="utf-8")
