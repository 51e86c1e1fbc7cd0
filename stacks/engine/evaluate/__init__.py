"""Works out what is wanted at a path, from the template and the records."""
