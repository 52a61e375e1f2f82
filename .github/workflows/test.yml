# This workflow has never run: the project has not been on GitHub.
name: Test and build

on: [push, pull_request]

permissions:
  contents: read

jobs:
  everything:
    name: All tests, on Linux
    runs-on: ubuntu-latest
    container: python:3.11-bookworm  # Debian has Chromium as a package, and Ubuntu does not
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run

  portable:
    name: Python ${{ matrix.python }} on ${{ matrix.system }}
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, windows-latest, macos-latest]
        python: ["3.11", "3.14"]
    env:
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: pip install --editable . pytest pytest-timeout hypothesis
      # These tests need no pty, browser or MicroPython.
      - run: pytest -m "not slow" tests/core tests/engine tests/tables
      - run: looprig selftest

  wheels:
    name: Wheels for ${{ matrix.system }}
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, windows-latest, macos-latest]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: pip install cibuildwheel
      - run: cibuildwheel --output-dir wheels
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.system }}
          path: wheels/*.whl
