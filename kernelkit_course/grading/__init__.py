"""From a class's downloads to its grades: all that surrounds grading one notebook.

The grading folder is a record: it keeps every hand-in and roster that it was given.
Grades follow from that record, never from the order in which it was filled.

1. `archives`, `downloads`, `hub`, `versions`, `roster`: read what is new.
2. `ownership`, `precedence`, `decisions`: whose work is it, and which version counts?
3. `run`: the engine grades each notebook that has no up-to-date result.
4. `gradebook`: the results go to nbgrader, where the marks given by hand are.
5. `standings`, `export`, `sheets`: all this becomes grades.csv and an LMS's sheet.
"""
