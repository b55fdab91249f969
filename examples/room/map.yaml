image: map.pgm
mode: trinary
resolution: 0.05
origin: [-0.4, -5.0, 0.12]
negate: 0
occupied_thresh: 0.65
free_thresh: 0.25
