# An L-shaped switch room, as a SLAM map shows it. Places are in the map's frame.
map: map.yaml
cabinets:
  - {names: [Incomer, Feeder 1, Feeder 2, Feeder 3, Metering], position_m: [3.6, 4.0], facing_deg: -90}
  - {name: Bus tie, position_m: [8.0, 1.0], facing_deg: 180, width_m: 1.0}
obstacles:
  - {position_m: [0.4, 0.4], radius_m: 0.25}   # an extinguisher, which the laser missed
dock_m: [1.2, 2.0]
