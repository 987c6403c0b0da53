"""The AI course's reference solutions. Never shipped to students."""
