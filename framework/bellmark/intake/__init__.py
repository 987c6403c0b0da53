"""From a folder, a zip or an LMS's download to tidy submissions."""
