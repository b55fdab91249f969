"""What reads an inspection's photographs is given, and what it reports."""

DEFECT_KINDS = ("missing_disc", "broken_disc", "missing_damper", "nest")
