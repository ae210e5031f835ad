"""An analysis: its file, its data, its model text, its run and its results."""
