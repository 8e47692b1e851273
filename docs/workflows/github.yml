# Save as .github/workflows/salcheck.yml, and set the repository variable SALCHECK_ARCHIVE to the
# address of a release archive.
name: salcheck
on: [push, pull_request]

permissions:
  contents: read

env:
  SALCHECK_ARCHIVE: ${{ vars.SALCHECK_ARCHIVE }}
  SALCHECK_CACHE_DIR: .salcheck-cache

jobs:
  check:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v4
      - &install
        name: Install salcheck
        run: |
          curl --fail --silent --show-error --location "$SALCHECK_ARCHIVE" | tar -xz --strip-components=1 -C "$RUNNER_TEMP"
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
      - uses: actions/cache@v4
        with:
          path: .salcheck-cache
          key: salcheck-${{ matrix.shard }}-${{ github.sha }}
          restore-keys: salcheck-${{ matrix.shard }}-
      # The merged report decides, and it fails if a shard's report is missing or unreadable.
      - run: salcheck models --shard ${{ matrix.shard }}/3 --format json > shard-${{ matrix.shard }}.json || true
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.json

  report:
    needs: check
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - *install
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          merge-multiple: true
      - run: salcheck merge shard-*.json --format github --report report.html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report
          path: report.html
