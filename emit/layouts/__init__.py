"""How each layout turns places into addresses."""
