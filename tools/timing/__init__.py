"""What tools/benchmark and tools/scaling are made of."""
