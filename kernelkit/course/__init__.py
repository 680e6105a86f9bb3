"""What homework notebooks import: the rules of a question, and the project."""
