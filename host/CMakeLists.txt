# The host's libraries, each of which sees only those that it links.
