# Copy into .gitlab-ci.yml. One machine runs the suite, and each cell stops once it is decided.
gridpatrol:
  image: python:3.11-slim
  script:
    - pip install .  # or wherever your checkout of gridpatrol is
    - gridpatrol run suite:ci --out results
  artifacts:
    when: always
    expose_as: gridpatrol report
    paths: [results/]
    reports:
      junit: results/junit.xml
