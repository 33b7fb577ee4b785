"""What the browser viewer is told, whether by the server or inside a saved page."""
