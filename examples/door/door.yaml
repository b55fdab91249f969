# A pump's starter: two rows of controls, at waist height. `gridpatrol check door.yaml` draws it.
width_m: 0.6
# photo: {file: door.jpg, place_m: [0, 1.1], width_m: 0.5}   # its middle, and what it spans
controls:                                  # place_m: right of the middle, and above the floor
  mode:
    kind: selector
    place_m: [-0.1, 1.0]
    size_m: 0.06
    positions_deg: {manual: -45, off: 0, auto: 45}   # clockwise from up
    start: off
    torque_nm: 2.5
  start: {kind: button, place_m: [0.03, 1.0], colour: green}
  stop: {kind: button, place_m: [0.1, 1.0], colour: red}
  run: {kind: lamp, place_m: [0.03, 1.15], colour: green}
  valve: {kind: indicator, place_m: [0.1, 1.15], size_m: 0.03}
state: {pump: stopped}
rules:
  - {when: {start: pressed, mode: manual}, then: {pump: running}}
  - {when: {stop: pressed}, then: {pump: stopped}}
  - {when: {pump: running}, then: {run: lit}, else: {run: dark, valve: closed}}
  - {when: {pump: running}, then: {valve: open}, after_s: 3}
faults:
  seized-valve: {valve: closed}
