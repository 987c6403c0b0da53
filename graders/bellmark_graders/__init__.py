"""The AI course's cases and known mistakes. Never shipped to students."""
