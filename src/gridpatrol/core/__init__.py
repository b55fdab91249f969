"""Value types and file handling that every layer shares."""
