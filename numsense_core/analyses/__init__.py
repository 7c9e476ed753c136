"""One file for each analysis. ``analysis`` says what one is, and ``registry`` lists them."""
