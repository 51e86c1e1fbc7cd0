"""The admins' page, across the projects that they administer."""
