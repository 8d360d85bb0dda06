"""The artificial potential field."""
