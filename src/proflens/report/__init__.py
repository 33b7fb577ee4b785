"""Results drawn as text, JSON, CSV, Markdown and HTML."""
