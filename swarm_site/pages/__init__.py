"""Pages that belong to the site as a whole: sign-in, settings and the frame around every page."""
