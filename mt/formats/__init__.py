"""The file formats, each in its own module or package. Training and documents both use them."""
