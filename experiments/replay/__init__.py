"""Explaining one merge of a stored run: `merge` finds it, `page` draws it, and `window` shows it in sumo-gui."""
