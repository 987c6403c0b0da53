"""For those who write exercises: a new plugin's files, and the audit of its graders."""
