"""The print on a page: reading it, and finding a value in it. Most of it needs the `ocr` extra."""
