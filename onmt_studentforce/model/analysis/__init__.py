"""From a form back to its lemma and tags."""
