"""Problems with constraints or with more than two values a variable."""
