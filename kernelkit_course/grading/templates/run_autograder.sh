#!/usr/bin/env bash
# Gradescope runs this for each submission.
set -euo pipefail
root="${AUTOGRADER:-/autograder}"

chmod go-rwx "$root/source" "$root/results"
exec "$root/venv/bin/python" -I -m kernelkit_course.grading.gradescope "$root"
