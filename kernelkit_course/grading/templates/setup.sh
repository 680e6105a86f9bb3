#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the image that grades.
set -euo pipefail
root="${AUTOGRADER:-/autograder}"

if ! command -v bwrap || ! command -v uv; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y bubblewrap python3-venv
    python3 -m venv "$root/tools"
    "$root/tools/bin/pip" install uv
fi

# The image's own Python may be too old; uv then fetches the instructor's version.
export PATH="$root/tools/bin:$PATH" UV_PYTHON_INSTALL_DIR="$root/python"
uv venv --python "$(cat "$root/source/python-version")" "$root/venv"
uv pip install --python "$root/venv" --compile-bytecode "$root/source/package"
