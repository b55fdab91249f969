# Copy to .github/workflows/gridpatrol.yml. Four machines share the run, and a fifth judges it.
name: gridpatrol
on: pull_request

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: {python-version: "3.11", cache: pip}
      - run: pip install .  # or wherever your checkout of gridpatrol is
      # One shard cannot decide anything, so only bad input (2) stops the job here.
      - run: gridpatrol run suite:ci --episodes 40 --shard ${{ matrix.shard }}/4 --out shard || test $? -ne 2
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shard

  verdict:
    needs: shard
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: {python-version: "3.11", cache: pip}
      - run: pip install .
      - uses: actions/download-artifact@v4
        with: {pattern: shard-*, path: shards}
      - run: gridpatrol report shards/* --out results
      - if: always()
        run: cat results/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v4
        with: {name: results, path: results}
