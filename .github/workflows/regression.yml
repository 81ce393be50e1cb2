name: regression

on: pull_request

permissions:
  contents: read

jobs:
  kernels:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install asv virtualenv
      - run: benchmarks/regression "$BASE" HEAD
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
