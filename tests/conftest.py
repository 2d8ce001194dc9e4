"""Every test builds into one cache inside the checkout, and never into the user's own."""

import os
from pathlib import Path

os.environ["REW_CACHE_DIR"] = str(Path(__file__).parent.parent / ".test_cache")
os.environ.setdefault("OMP_WAIT_POLICY", "passive")  # Tests share the cores, so no thread may spin.
