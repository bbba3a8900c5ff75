name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    container:
      image: debian:12
      # test/new-machine mounts file systems in the roots that it makes.
      options: --privileged
    timeout-minutes: 60
    steps:
      - name: Install what the actions need
        run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git bzip2
      - uses: actions/checkout@v4
        with:
          # test/update builds the last release.
          fetch-depth: 0
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: /usr/local/bin/micromamba
      - name: Run every check
        # Git distrusts a checkout that belongs to the runner's user.
        run: chown -R root . && .ci/run
