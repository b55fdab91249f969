"""The papers' networks, in torch. Running a suite never imports this package."""
