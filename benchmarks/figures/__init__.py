"""The figures that the docs quote: what each one runs, and how its table is drawn."""
