"""Open data: an export that is fit to be published, made only of what is declared public."""
