"""The students' copy of the course: handing it out, opening, checking, updating."""
