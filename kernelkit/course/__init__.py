"""What homework notebooks import: rules, the project, and the last cell's check."""
