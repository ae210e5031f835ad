"""Tables of data, from files as people save them."""
