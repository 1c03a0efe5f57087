"""`adaptrace check`: find the faults of all inputs at once, before any job starts."""
