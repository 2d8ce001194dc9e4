"""What a clause does, drawn as SVG: its trees, its layers, its conflicts and its loops."""
