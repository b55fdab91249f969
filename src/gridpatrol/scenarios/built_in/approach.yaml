# A drone closes in on one string that is already in view, with the shipped learned policy.
task: pylon-inspection
goal: approach
episodes: 20
controller: learned               # default, blind, idle, or a trained policy's card
