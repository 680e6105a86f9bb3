name: Tests

on:
  push:
  pull_request:
  schedule:
    - cron: "17 5 * * 1" # weekly, on the newest and the lowest allowed dependencies

permissions:
  contents: read

jobs:
  tests:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.12", "3.13"]
        versions: ${{ fromJSON(github.event_name == 'schedule' && '["newest", "lowest"]' || '["pinned"]') }}
        # The lowest versions have no wheels for later Pythons.
        exclude:
          - { python: "3.12", versions: lowest }
          - { python: "3.13", versions: lowest }
    env:
      KERNELKIT_CHROMIUM: google-chrome
      VERSIONS: ${{ matrix.versions }}
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Let the grader's sandbox make user namespaces on this runner
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: bash .ci/run

  # What a student runs. Grading and the book need Linux.
  students:
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        system: [windows-latest, macos-latest]
    defaults:
      run:
        shell: bash
    env:
      UV_NO_SYNC: "1"
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v6
        with:
          python-version: "3.12"
      - name: Install
        run: |
          uv venv --allow-existing
          uv pip install --compile-bytecode --constraints constraints.txt --editable ".[book]" --group dev
          uv run playwright install chromium
          uv run python - >> "$GITHUB_ENV" <<'END'
          from playwright.sync_api import sync_playwright
          with sync_playwright() as playwright:
              print(f"KERNELKIT_CHROMIUM={playwright.chromium.executable_path}")
          END
      - name: The library and the lectures
        run: uv run pytest kernelkit lectures tests --ignore tests/course --ignore tests/homework
      - name: The students' commands
        if: ${{ !cancelled() }}
        run: uv run pytest tests/course/student tests/course/test_package.py tests/course/engine/test_check.py
