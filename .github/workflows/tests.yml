name: tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - name: Cache the model
        uses: actions/cache@v4
        with:
          path: ${{ runner.temp }}/parakeet/models
          key: models-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('models.toml', 'parakeet_cli/models/**') }}
          restore-keys: models-${{ runner.os }}-${{ runner.arch }}-
      - name: Test on Linux and macOS
        if: runner.os != 'Windows'
        env:
          PARAKEET_HOME: ${{ runner.temp }}/parakeet
        run: python3 -m venv .venv && . .venv/bin/activate && pip install '.[test]' && pytest
      - name: Test on Windows
        if: runner.os == 'Windows'
        shell: pwsh
        env:
          PARAKEET_HOME: ${{ runner.temp }}/parakeet
        run: python -m venv .venv; .venv\Scripts\pip install '.[test]'; .venv\Scripts\pytest
