"""Plans: their form, and how to traverse, verify and print them."""
