"""What people read after grading: feedback for each student, and the class report."""
