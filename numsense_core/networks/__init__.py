"""Networks: their architectures, weights and responses."""
