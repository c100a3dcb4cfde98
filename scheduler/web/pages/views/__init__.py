"""What the web pages show. Nothing here writes, and each view loads one page of its lists."""
