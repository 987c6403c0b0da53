"""The work behind `bellmark new`, which writes first files, and `bellmark verify`, which audits graders."""
