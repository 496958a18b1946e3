"""All that one study writes, and the names, colours, words and rows that the panels and cohorts share with it."""
