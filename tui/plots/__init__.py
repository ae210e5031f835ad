"""Pictures of a snapshot, drawn on a grid of characters. Nothing here knows of Textual."""
