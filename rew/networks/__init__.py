"""Task networks: a control program that creates tasks, and the streams that connect them."""
