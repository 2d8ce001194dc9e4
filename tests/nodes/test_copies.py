"""What `rewc check` says of the copies that a node makes."""

import re

from support.command import rewc

SPEC = """use ordered_map with key = int, value = int
node same (x : int) returns (yes : bool) {
  old = Tip fby new;
  new = insert(old, x, 0);
  yes = new == old;
}
node outer (x : int) returns (yes : bool) {
  old = Tip fby insert(old, x, 0);
  yes = same(x) && size(old) > 0;
}
node lagging (t : map) returns (n : int) { n = size(Tip fby t); }
node giving (x : int) returns (t : map) { t = Tip fby insert(t, x, 0); }
"""


def test_each_note_names_a_stream_and_points_at_it(tmp_path):
    """The tree of `outer` is not copied: it waits while that of its instance is."""
    (spec := tmp_path / "spec.rew").write_text(SPEC)
    notes = re.findall(r"spec.rew:(\d+:\d+): note: `(.*?)` is copied", rewc("check", spec).stderr)
    assert notes == [("3:3", "old"), ("11:15", "t"), ("12:43", "t")]
