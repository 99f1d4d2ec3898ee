"""People: members, admins and how they sign in."""
