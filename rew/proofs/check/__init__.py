"""The checker, which alone says `ends`. It derives what must hold from the program, and needs no solver."""
