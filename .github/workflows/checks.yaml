name: Checks

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    name: ${{ matrix.stage }}
    strategy:
      fail-fast: false
      matrix:
        stage: [quick, slow, versions, style, manual, conda, slurm, sge]
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v3
      - name: Point the host name at loopback, where the test cluster listens
        run: sudo sed -i "1i 127.0.0.1 $(hostname -s)" /etc/hosts
      - run: sudo env "PATH=$PATH" bash .ci/run ${{ matrix.stage }}
