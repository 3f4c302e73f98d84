# Builds and tests on each system. It publishes only when a person starts it and ticks "publish".
name: Build

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
    inputs:
      publish:
        description: Publish the wheels to PyPI, and all files as a GitHub release
        type: boolean
        default: false

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    name: ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
    env:
      TARGET: ${{ matrix.target }}
    steps:
      # The package's README and licence are links.
      - run: git config --global core.symlinks true
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: dtolnay/rust-toolchain@stable
      - uses: taiki-e/install-action@nextest
      - uses: Swatinem/rust-cache@v2

      - name: Build the wheel and the command
        run: scripts/release "$TARGET"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

      - name: Start the command from its archive
        run: |
          python -c 'import shutil, sys; shutil.unpack_archive(sys.argv[1], "target/unpacked")' dist/dummy-snake-*
          test "$(echo '5 2 1 3 4 2 1 3 D' | target/unpacked/*/dummy-snake* score)" = 8
      - name: Run the Rust tests
        run: cargo nextest run --locked --no-fail-fast
      - name: Run the Python tests on the wheel
        run: |
          python -m pip install dist/*.whl --requirement scripts/requirements-test.txt
          python -m pytest clients/python
          python -m pytest clients/python/tests/compiled

  source:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: pipx run 'maturin>=1.9.4,<2' sdist --manifest-path clients/python/Cargo.toml --out dist
      - uses: actions/upload-artifact@v4
        with:
          name: source
          path: dist
          if-no-files-found: error

  publish:
    if: github.event_name == 'workflow_dispatch' && inputs.publish
    needs: [build, source]
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: write
      # PyPI trusts this workflow in place of a stored token.
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: files
          merge-multiple: true
      - name: Set the Python packages apart
        run: mkdir dist && cp files/dummy_snake-* dist
      - uses: pypa/gh-action-pypi-publish@release/v1
      - name: Make the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          version=$(basename dist/*.tar.gz .tar.gz)
          gh release create "v${version#*-}" files/* --repo "$GITHUB_REPOSITORY" --target "$GITHUB_SHA" --generate-notes
