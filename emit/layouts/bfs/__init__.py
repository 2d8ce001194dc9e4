"""The breadth-first layout and its kernels."""
