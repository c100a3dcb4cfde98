"""What runs in the zygote and the processes forked from it. Every import here slows each fork."""
