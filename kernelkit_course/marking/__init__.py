"""`kernelkit mark`: a page for marking written answers and settling reviews.

The server draws each view as HTML (`views`, templates/). Whatever a marker can change
is a form with a version (`forms`), which the browser keeps until it is saved (static/).
"""
