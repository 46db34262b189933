"""A survey: what the unit stores, the page that shows it, and the report and export made of it."""
