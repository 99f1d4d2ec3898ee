"""What the product is compared with. They run in an environment of their own."""
