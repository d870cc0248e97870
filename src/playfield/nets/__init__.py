"""Networks: the normaliser, layers, action distributions, and the Policy that joins them."""
