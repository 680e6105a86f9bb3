"""Running the course: the command line, the grader and the book builder."""
