"""Polynomial schedules, after Feautrier's *Toward a Polynomial Model* (2016).

`search` finds them with a linear program. `certificates` checks what it found, exactly and with no solver.
"""
