"""The shapes of tower. Each draws its proportions, and gives its steel and where wires hang."""
