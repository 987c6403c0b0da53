"""What authors provide: plugins, graders and assignments."""
