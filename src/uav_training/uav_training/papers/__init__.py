"""The two papers, reproduced as resumable jobs."""
