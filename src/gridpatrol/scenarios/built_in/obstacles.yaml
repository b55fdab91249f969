# A crane and a crossing line, which the briefing omits.
task: pylon-inspection
episodes: 40
world:
  crane: true
  crossing_line: true
require:
  collisions: {max: 0}
