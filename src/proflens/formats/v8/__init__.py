"""What V8 and Node write."""
