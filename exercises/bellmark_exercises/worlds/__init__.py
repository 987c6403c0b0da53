"""The worlds that students' code acts in, and functions that it is given."""
