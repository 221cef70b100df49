name: test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, python: "3.11" }
          - { os: ubuntu-24.04, python: "3.14" }
          - { os: macos-15, python: "3.12" }
          - { os: windows-2025, python: "3.12" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    env:
      # A cached build may be restored on another processor, and hosted Macs have no usable GPU.
      CMAKE_ARGS: -DLLAVA_BUILD=OFF -DGGML_NATIVE=OFF -DGGML_METAL=OFF
      CMAKE_BUILD_PARALLEL_LEVEL: 4
      OMP_NUM_THREADS: 1
      OPENBLAS_NUM_THREADS: 1
    steps:
      - name: Keep line endings as they are committed
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: constraints.txt
      - name: Install strace, and PyTorch without CUDA
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq strace
          pip install --no-deps --constraint constraints.txt --index-url https://download.pytorch.org/whl/cpu torch
      - name: Allow the sealed test its network namespace, and require that it runs
        if: runner.os == 'Linux'
        run: |
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          echo REQUIRE_SEALED_RUN=1 >> "$GITHUB_ENV"
      - name: Install the app
        run: pip install --constraint constraints.txt --editable ".[dev,bench,encrypt]"
      - name: Fetch the test model
        run: robust-icl-tui models pull smollm2-135m
      - name: Check the install
        run: robust-icl-tui doctor --model smollm2-135m
      - name: Run the tests
        run: pytest -n auto --maxprocesses 4 --dist loadfile
      - name: Check style, types and imports
        if: ${{ !cancelled() && runner.os == 'Linux' && matrix.python == '3.11' }}
        run: |
          ruff check .
          ruff format --check .
          mypy
          lint-imports
