"""Where results, and the staff's decisions about them, are kept."""
