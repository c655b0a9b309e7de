bench-queue-screen: all
	tests/lab/isolated tests/bench/queue_screen.py $(BUILD)/jobtop

bench: bench-queue-screen

.PHONY: bench bench-queue-screen
