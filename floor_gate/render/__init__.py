"""Results as text, Markdown, JSON and HTML. All escaping of dataset text is done here."""
