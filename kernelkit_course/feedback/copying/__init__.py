"""Find hand-ins that are far more alike than the rest of the class.

1. `answers`: the code that a student wrote for each question.
2. `normal_form`: that code as a string, with all that is cheap to change taken out.
3. `likeness`: the spectrum kernel on those strings, and which likenesses are no chance.
4. `comparison`: the result for a grading folder, stored for the report.
"""
