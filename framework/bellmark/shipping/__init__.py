"""What leaves the staff's machine: handouts, and the code that travels with a suite."""
