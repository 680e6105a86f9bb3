"""``python -m kernelkit`` is the same as the ``kernelkit`` command."""

from kernelkit_course.cli import app

if __name__ == "__main__":
    app(prog_name="kernelkit")
