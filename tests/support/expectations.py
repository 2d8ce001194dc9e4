"""The expectations written at the foot of a .rew file.

// run: FUNCTION "TERM" ... => TERM        prints exactly this
// run: FUNCTION "TERM" ... => fails NAME  ends in that fault, whose message has any further words
// error: LINE WORD ...                    an error on that line, or on any if it is `*`, has these words
// warning: LINE WORD ...                  the same for a warning
// note: LINE WORD ...                     the same for a note
"""

import re
import shlex


def _lines(path, kinds):
    return re.findall(rf"^// ({kinds}): (.*?)\s*$", path.read_text(encoding="utf-8"), re.MULTILINE)


def runs(path):
    """For each call: the function and its arguments, and the expected text."""
    calls = (text.split(" => ") for _, text in _lines(path, "run"))
    return [(shlex.split(call), expected) for call, expected in calls]


def diagnostics(path):
    """For each: the severity, the line, and the words."""
    return [(kind, *shlex.split(text)) for kind, text in _lines(path, "error|warning|note")]
