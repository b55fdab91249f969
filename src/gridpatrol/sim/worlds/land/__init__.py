"""The land round a line or a site: relief, fields, woods, streets and buildings."""
