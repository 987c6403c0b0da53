"""Turns a folder, a zip or an LMS's download into tidy submissions."""
