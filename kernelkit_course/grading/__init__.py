"""From a class's download to its grades: all that surrounds grading one notebook.

`grade` runs these steps, and each leaves its work in the grading folder:

1. `archives`, `downloads`, `versions`: whose file is this, and which one counts?
2. `run`: the engine grades each notebook that has no up-to-date result.
3. `gradebook`: the results go to nbgrader, where `marking` adds the hand marks.
4. `standings`, `export`: both become grades.csv, the feedback pages and the report.
"""
