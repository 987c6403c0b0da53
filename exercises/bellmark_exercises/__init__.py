"""What students see of the AI course: stubs, worlds and assignments."""
