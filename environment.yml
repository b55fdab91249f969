# For any machine on which PyBullet has no wheel: conda-forge has it built. In a checkout:
#   conda env create --file environment.yml && conda activate gridpatrol
name: gridpatrol
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13  # the newest for which conda-forge builds PyBullet
  - pybullet>=3.25  # pip knows this build as 3.2.5
  - pip
  - pip:
      - .
