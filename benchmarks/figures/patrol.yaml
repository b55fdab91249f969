# A patrol of three towers by day: success, the chain of defects, the baselines, and an outage.
name: patrol
extends: suite:line-patrol
episodes: 40
world: {defects: {missing_disc: 2, broken_disc: 2}}
require:
  success_rate: {min: 0.8}
  collisions: {max: 0}
  empty_batteries: {max: 0}
  defects_photographed: {min: 0.9}
  defect_recall.missing_disc: {min: 0.9}
  defect_recall.broken_disc: {min: 0.7}
  false_defects: {max: 12}
---
name: patrol-blank
extends: suite:line-patrol
episodes: 40
perception: blank
inspector: blank
require: {success_rate: {max: 0.05}}
---
name: patrol-blind
extends: suite:line-patrol
episodes: 40
controller: blind
perception: blank
inspector: blank
require: {success_rate: {max: 0.05}}
---
name: patrol-outage
extends: suite:line-patrol
episodes: 40
drone: {gnss_outage_s: 10}
inspector: blank
require: {collisions: {max: 0}}
