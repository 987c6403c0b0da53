"""The course's own judges. They are shipped to students."""
