"""The viewer's web server."""
