# The same room, typed in from a drawing.
walls:
  - [[0, 0], [5.5, 0], [5.5, -3], [9.6, -3], [9.6, 5.6], [0, 5.6], [0, 0]]
  - [[7.3, -1.2], [7.7, -1.2], [7.7, -0.8], [7.3, -0.8], [7.3, -1.2]]   # a pillar
cabinets:
  - {names: [Incomer, Feeder 1, Feeder 2, Feeder 3, Metering], position_m: [3.6, 4.0], facing_deg: -90}
  - {name: Bus tie, position_m: [8.0, 1.0], facing_deg: 180, width_m: 1.0}
obstacles:
  - {position_m: [0.4, 0.4], radius_m: 0.25}
dock_m: [1.2, 2.0]
